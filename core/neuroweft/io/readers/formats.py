"""Which reader reads what. A new format is one module and one line here."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.limits import MOST_FILE_BYTES
from neuroweft.plugins import Registry
from neuroweft.tasks import Task

_BY_SUFFIX = {
    ".nwb": "nwb:read_nwb",
    ".mat": "matlab:read_mat",
    ".npz": "numpy_files:read_npz",
    ".npy": "numpy_files:read_npy",
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), "nwb:read_hdf5"),
    **dict.fromkeys((".fif", ".edf", ".bdf", ".vhdr"), "eeg:read_eeg"),
    ".set": "eeglab:read_eeglab",
    ".c3d": "c3d:read_c3d",
    **dict.fromkeys((".rdata", ".rda", ".rds"), "r_files:read_r"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".mot", ".sto"), "text:read_text"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook:read_workbook"),
}
_BY_CONTENT = {
    "spike_times.npy": "phy:read_phy",
    "F.npy": "suite2p:read_suite2p",
    "plane0/F.npy": "suite2p:read_suite2p",
}
READERS = Registry(
    "reader",
    "neuroweft.readers",
    {suffix: f"{__package__}.{home}" for suffix, home in _BY_SUFFIX.items()},
)
FOLDER_READERS = Registry(
    "folder reader",
    "neuroweft.folder_readers",
    {sign: f"{__package__}.{home}" for sign, home in _BY_CONTENT.items()},
)
"""Folders that are one recording, by a file that they hold."""
_READ_WHOLE = (".csv", ".tsv", ".txt", ".xlsx", ".npz", ".mat", ".rdata", ".rda", ".rds")
_NO_DATA = ("readme", "license", "licence", "changes", ".", "~$")


def read(path: Path) -> Task[Contents]:
    """What a file holds. Whatever goes wrong becomes an InputError that names the file."""
    reader = _reader(path)
    try:
        return (yield from reader(path))
    except InputError as error:
        raise InputError(f"Cannot read {path.name}. {error}") from error
    except Exception as error:  # libraries fail on damaged files in every way there is
        raise damaged(path, error) from error


def check_total_size(paths: Sequence[Path]) -> None:
    whole = (p for p in paths if p.suffix.lower() in _READ_WHOLE and p.is_file())
    if len(paths) > 1 and sum(path.stat().st_size for path in whole) > 2 * MOST_FILE_BYTES:
        raise InputError(
            f"Together these files hold more than the limit of {2 * MOST_FILE_BYTES / 1e9:.0f} GB."
            " Import fewer at a time."
        )


def damaged(path: Path, error: Exception) -> InputError:
    if isinstance(error, PermissionError):
        return InputError(f"Cannot read {path.name}. Close it in other programs, or get access.")
    said = "" if isinstance(error, LookupError) else str(error).strip()
    detail = (said or "a part is missing").splitlines()[0][:200].rstrip(".")
    return InputError(
        f"Cannot read {path.name}. It is damaged, cut short or in another format than its name"
        f" says ({detail}). Copy or export it again."
    )


def recordings_in(paths: Sequence[str]) -> list[Path]:
    """The paths, with each folder replaced by its files of the commonest readable type."""
    found = []
    for path in (Path(path).expanduser().resolve() for path in paths):
        files = readable_in(path)
        if not files:
            raise InputError(f"The folder {path.name} holds no file of a type that can be read.")
        counts = Counter(file.suffix.lower() * file.is_file() for file in files)
        commonest = max(("", *READERS), key=lambda suffix: counts[suffix])
        alike = [file for file in files if file.suffix.lower() * file.is_file() == commonest]
        found += alike if path.is_dir() else files
    return list(dict.fromkeys(found))


def readable_in(path: Path) -> list[Path]:
    """Every recording in and below a folder, in natural order; a file stands for itself."""
    if not path.is_dir() or _folder_sign(path):
        sorted_here = path.name in ("params.py", "spike_times.npy")
        return [path.parent if sorted_here and (path.parent / "params.py").exists() else path]
    entries = sorted(path.iterdir(), key=lambda entry: natural(entry.name))
    return [
        file
        for entry in entries
        if not entry.name.lower().startswith(_NO_DATA)
        and (entry.suffix.lower() in READERS or (entry.is_dir() and not entry.is_symlink()))
        for file in readable_in(entry)
    ]


def natural(name: str) -> list[str | int]:
    """A key by which "trial 2" comes before "trial 10"."""
    parts = re.split(r"([0-9]+)", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _folder_sign(folder: Path) -> str | None:
    return next((sign for sign in FOLDER_READERS if (folder / sign).is_file()), None)


def _reader(path: Path) -> Callable[[Path], Task[Contents]]:
    if not path.exists():
        raise InputError(f"There is no file {path}. Check its name and its folder.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Copy or export it again.")
    if sign := _folder_sign(path):
        return FOLDER_READERS.load(sign)
    if path.is_file() and path.suffix.lower() in READERS:
        return READERS.load(path.suffix.lower())
    raise InputError(
        f"{path.name} is of no type that Neuroweft reads. It reads {', '.join(READERS)} files,"
        " and folders from phy, Kilosort and suite2p."
    )
