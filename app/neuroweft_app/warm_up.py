"""Load the heavy libraries after the window is up, off the main thread."""

import gc
import threading
from contextlib import suppress
from importlib import import_module

from neuroweft.analyses.registry import ANALYSES
from neuroweft.errors import InputError
from neuroweft.models.settings import MODELS
from neuroweft.tasks import Progress, Task

_importing = threading.Lock()


def warm_up() -> Task[None]:
    """Whatever needs the libraries starts with this, so that no two threads import at once."""
    with _importing:
        for module in ("pandas", "neuroweft.loading"):
            yield Progress(0.0, "Loading libraries")
            import_module(module)
        parts = [(table, name) for table in (ANALYSES, MODELS) for name in table]
        for done, (table, name) in enumerate(parts):
            yield Progress(done / len(parts), "Loading libraries")
            with suppress(InputError):  # a broken plug-in says so where it is offered
                table.load(name)


def warm_up_and_freeze() -> Task[None]:
    yield from warm_up()
    gc.freeze()  # a full collection over all those modules would stall the window
