"""Progress and Stop for libraries that read a whole file in one call."""

import io
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import IO, Any, TypeVar

from neuroweft.errors import InputError
from neuroweft.io.readers.limits import MOST_FILE_BYTES
from neuroweft.tasks import Progress, Task

T = TypeVar("T")
_PIECE_BYTES = 1 << 22
_REPORT_SECONDS = 0.05


class _StoppableFile(io.FileIO):
    def __init__(self, path: Path, end: int) -> None:
        super().__init__(path)
        self.end = end
        self.stop = threading.Event()
        self.bytes_read = 0

    def readinto(self, buffer: Any) -> int:
        if self.stop.is_set():
            raise CancelledError
        count = super().readinto(
            memoryview(buffer).cast("B")[: max(0, min(_PIECE_BYTES, self.end - self.tell()))]
        )
        self.bytes_read += count
        return count


def whole_size(path: Path) -> int:
    """The size of a file that has to be read whole, if that is within the limit."""
    size = path.stat().st_size
    if size > MOST_FILE_BYTES:
        raise InputError(
            f"It holds {size / 1e9:.1f} GB, and the limit for this format is"
            f" {MOST_FILE_BYTES / 1e9:.0f} GB. Split it, or save it as HDF5 or NWB."
        )
    return size


def watched(path: Path, parse: Callable[[IO[bytes]], T], end: int | None = None) -> Task[T]:
    """Run ``parse`` on the open file in another thread, and fail its next read to stop it.

    With ``end``, the file seems to end there.
    """
    size = whole_size(path)
    raw = _StoppableFile(path, size if end is None else end)
    with io.BufferedReader(raw) as file, ThreadPoolExecutor(1, "neuroweft-read") as pool:
        future = pool.submit(parse, file)
        try:
            while not wait([future], _REPORT_SECONDS).done:
                yield Progress(min(raw.bytes_read / size, 1.0))
        finally:
            raw.stop.set()
    return future.result()


def aside(call: Callable[[], T]) -> Task[T]:
    """Run a call that cannot be stopped in another thread, which Stop leaves to finish unheard."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="neuroweft-open", daemon=True).start()
    while not wait([future], _REPORT_SECONDS).done:
        yield Progress(0.0)
    return future.result()
