"""What a library's error means for the user."""

import errno
from pathlib import Path

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.recording import Stretch


def damaged(path: Path, error: Exception) -> InputError:
    """It is damage unless it shows another cause."""
    return InputError(f"Cannot read {path.name}. {_cause(error)}")


def guarded(path: Path, read: Stretch) -> Stretch:
    """For samples that stay on disk, where a fault shows only once they are read."""

    def careful(start: int, stop: int) -> Array:
        try:
            return read(start, stop)
        except Exception as error:
            raise damaged(path, error) from error

    return careful


def _cause(error: Exception) -> str:
    said = "" if isinstance(error, LookupError) else str(error).strip()
    detail = (said or "a part is missing").splitlines()[0][:200].rstrip(".")
    code = getattr(error, "errno", None)
    if isinstance(error, PermissionError):
        return "Close it in other programs, or get access."
    if isinstance(error, MemoryError) or code == errno.ENOMEM:
        return "It needs more memory than is free. Close other programs, or save a part of it."
    if isinstance(error, ImportError):
        return f"A library for this format does not load ({detail}). Install Neuroweft again."
    if isinstance(error, NotImplementedError):
        return f"This variant of its format is not read ({detail}). Export it in another way."
    if isinstance(error, RecursionError):
        return "Its parts are nested too deeply. Save the data in a simpler form."
    if isinstance(error, FileNotFoundError):
        name = Path(error.filename).name if error.filename else detail
        return f"A file that it needs is missing ({name}). Keep a recording's files together."
    if code in (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.ESTALE):
        return f"The system could not read it ({detail}). Check the drive, and try again."
    return (
        f"It is damaged, cut short or in another format than its name says ({detail}). Copy or"
        " export it again."
    )
