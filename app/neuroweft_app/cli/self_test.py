"""``neuroweft self-test``."""

import typer


def self_test() -> None:
    """Check this installation: open a window, import, analyse and export. Exit 0 if all is well."""
    from neuroweft_app.requirements import require_window_system

    require_window_system()
    from neuroweft_app.self_test.runner import run_self_test

    if not run_self_test():
        raise typer.Exit(1)
