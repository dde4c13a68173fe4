"""Load the heavy libraries after the window is up, off the main thread."""

import gc
import threading
from importlib import import_module

from neuroweft.analyses.registry import ANALYSES
from neuroweft.tasks import Progress, Task

_MODULES = ("pandas", "neuroweft.loading", *ANALYSES.values())
_importing = threading.Lock()


def warm_up() -> Task[None]:
    """Whatever needs the libraries starts with this, so that no two threads import at once."""
    with _importing:
        for done, name in enumerate(_MODULES):
            yield Progress(done / len(_MODULES), "Loading libraries")
            import_module(name)


def warm_up_and_freeze() -> Task[None]:
    yield from warm_up()
    gc.freeze()  # a full collection over all those modules would stall the window
