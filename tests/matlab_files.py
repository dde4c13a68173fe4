"""Write MAT files that hold tables, strings and categoricals."""

import warnings


def saved(folder, version, content, **options):
    with warnings.catch_warnings(action="ignore"):  # importing mat-io sets an old option of pandas
        from matio import save_to_mat

        save_to_mat(folder / "lab.mat", content, version, **options)
    return folder / "lab.mat"
