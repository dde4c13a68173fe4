"""Tables of readers, models and analyses, which other packages extend through entry points."""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any

from neuroweft.errors import InputError

_log = logging.getLogger(__name__)


@cache
def _entry_points() -> Any:
    """Read once for all tables. Their type differs between versions of Python."""
    from importlib.metadata import entry_points

    return entry_points()


def plug_in_versions() -> dict[str, str]:
    """Of every installed package that adds a part."""
    groups = (group for group in _entry_points().groups if group.startswith("neuroweft."))
    packages = (point.dist for group in groups for point in _entry_points().select(group=group))
    return dict(sorted({(each.name, each.version) for each in packages if each}))


class Registry(Mapping[str, str]):
    """Each part's name and its home, "module:attribute". A part is imported on first use.

    group : the entry points that add to ``built_in``
    is_part : whether what was found at a home is of the right kind
    """

    def __init__(
        self,
        noun: str,
        group: str,
        built_in: Mapping[str, str],
        is_part: Callable[[Any], bool] = callable,
    ) -> None:
        self._noun, self._group, self._built_in, self._is_part = noun, group, built_in, is_part
        self._loaded: dict[str, Any] = {}
        self._faults: dict[str, str] = {}

    @cached_property
    def _homes(self) -> dict[str, str]:
        homes = dict(self._built_in)
        for point in sorted(_entry_points().select(group=self._group), key=lambda each: each.name):
            if homes.setdefault(point.name, point.value) != point.value:
                _log.warning("%s is ignored: “%s” is taken.", point.value, point.name)
        return homes

    def __getitem__(self, name: str) -> str:
        return self._homes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes)

    def __len__(self) -> int:
        return len(self._homes)

    def lend(self, name: str, part: Any) -> None:
        """Let ``load`` find a part that is not installed, for as long as this process lasts."""
        self._loaded[name] = part

    def knows(self, name: str) -> bool:
        return name in self._loaded or name in self

    def load(self, name: str) -> Any:
        """The part, or an ``InputError`` if it is missing or a broken plug-in."""
        if not self.knows(name):
            raise InputError(
                f"There is no {self._noun} “{name}”. Install the package that adds it, or choose "
                f"from: {', '.join(self)}."
            )
        if name not in self._loaded and name not in self._faults:
            self._import(name)
        if name in self._faults:
            raise InputError(self._faults[name])
        return self._loaded[name]

    def _import(self, name: str) -> None:
        try:
            if not self._is_part(part := resolve_name(self[name])):
                raise TypeError(f"it is no {self._noun}")
            self._loaded[name] = part
        except (Exception, SystemExit) as error:
            if name in self._built_in:
                raise
            _log.info("%s failed to load", self[name], exc_info=True)
            self._faults[name] = (
                f"The {self._noun} “{name}” cannot be loaded from {self[name]} "
                f"({type(error).__name__}: {error}). Update or uninstall that package."
            )
