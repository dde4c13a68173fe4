"""Neurodata Without Borders, version 2. A part is known by what it holds, wherever it is filed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers import nwb_series, nwb_tables, uneven
from neuroweft.io.readers.contents import Contents, Source, Table
from neuroweft.io.readers.hdf5 import ELSEWHERE, members, obstacle, read_plain, whole
from neuroweft.io.readers.limits import Room
from neuroweft.io.readers.nodes import Unreadable
from neuroweft.io.readers.recording import Continuous, Spikes, distinct, in_order
from neuroweft.tasks import Progress, Task
from neuroweft.wording import listed

_INVALID = "/intervals/invalid_times"


def read_hdf5(path: Path) -> Task[Contents]:
    """NWB files are also saved under the suffixes of their container."""
    with h5py.File(path, "r") as file:
        is_nwb = "nwb_version" in file.attrs
    return (yield from (read_nwb if is_nwb else read_plain)(path))


def read_nwb(path: Path) -> Task[Contents]:
    with h5py.File(path, "r") as file:
        reading = _Reading(path)
        for group in _parts(file, set()):
            reading.sort(group)
            yield Progress(0.0)
        reading.check_swelling()
        return (yield from reading.contents(file))


def _parts(group: h5py.Group, seen: set[h5py.h5g.GroupID]) -> Iterator[h5py.Group]:
    for name, child in members(group):
        if isinstance(child, h5py.Group) and name != "specifications" and child.id not in seen:
            seen.add(child.id)
            if "colnames" in child.attrs or "starting_time" in child or "timestamps" in child:
                yield child
            else:
                yield from _parts(child, seen)


def _name(group: h5py.Group) -> str:
    return group.name.lstrip("/")


def _leaf(group: h5py.Group) -> str:
    return group.name.rpartition("/")[2]


def _obstacle(series: h5py.Group) -> Unreadable | None:
    for name in "data", "timestamps":
        if isinstance(series.get(name, getlink=True), h5py.ExternalLink):
            return ELSEWHERE
        if isinstance(part := series.get(name), h5py.Dataset) and (problem := obstacle(part)):
            return problem
    return None


class _Reading:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.units: list[h5py.Group] = []
        self.crossings: list[h5py.Group] = []
        self.series: list[h5py.Group] = []
        self.events: list[h5py.Group] = []
        self.skipped: list[str] = []
        self.unreadable: dict[str, str] = {}
        self.notes: list[str] = []
        self.clocks: dict[h5py.h5d.DatasetID, Array] = {}

    def sort(self, group: h5py.Group) -> None:
        if "colnames" in group.attrs:
            if "spike_times" in group and len(group["id"]):
                self.units.append(group)
            elif nwb_tables.is_event_table(group) and group.name != _INVALID:
                self.events.append(group)
        elif problem := _obstacle(group):
            self.unreadable[_name(group)] = f"The series “{_name(group)}” {problem.reason}"
        elif nwb_tables.type_of(group) == "SpikeEventSeries":
            self.crossings.append(group)
        elif nwb_tables.is_event_series(group):
            self.events.append(group)
        elif self._is_signal(group.get("data")):
            self.series.append(group)
        else:
            self.skipped.append(_name(group))

    @staticmethod
    def _is_signal(data: h5py.Dataset | None) -> bool:
        return (
            data is not None and data.ndim in (1, 2) and data.size > 1 and data.dtype.kind in "biuf"
        )

    def check_swelling(self) -> None:
        """Samples stay on disk, but all times are read."""
        room, groups = Room(), (*self.units, *self.crossings, *self.events)
        for times in {g[n] for g in groups for n in ("spike_times", "timestamps") if n in g}:
            room.take(times.nbytes)
        for group in list(self.series):
            if "timestamps" in group and group["timestamps"].id not in self.clocks:
                try:
                    room.take(group["timestamps"].nbytes)
                    self.clocks[group["timestamps"].id] = np.empty(0)
                except InputError as error:
                    self._refuse(group, error)
                    self.series.remove(group)

    def _refuse(self, group: h5py.Group, error: InputError) -> None:
        self.unreadable[_name(group)] = f"The series “{_name(group)}” cannot be read. {error}"

    def contents(self, file: h5py.File) -> Task[Contents]:
        sources: dict[str, Continuous | Spikes] = {}
        for group in sorted(self.units, key=lambda g: (g.name != "/units", -g["spike_times"].size)):
            apart = len(self.units) > 1 and group.name != "/units"
            sources[_name(group)] = yield from nwb_tables.units(group, f"{_leaf(group)}: " * apart)
        self.series.sort(key=nwb_series.likeliest_first)
        neural = list(filter(nwb_series.is_neural, self.series))
        sources |= nwb_series.imaged((yield from self._signals(neural)))
        if self.crossings:
            sources["spike events"] = yield from self._spike_events()
        sources |= yield from self._signals([g for g in self.series if not nwb_series.is_neural(g)])
        if self.skipped:
            self.notes.append(
                f"These series are no signals, and were not read: {listed(self.skipped)}."
            )
        invalid = None
        if _INVALID in file:
            frame = yield from nwb_tables.columns(file[_INVALID])
            invalid = frame[["start_time", "stop_time"]].to_numpy(float) if len(frame) else None
        marked: dict[str, Source] = {n: replace(s, invalid=invalid) for n, s in sources.items()}
        behaviour = (_name(group) for group in self.series if nwb_series.is_behaviour(group))
        return Contents(
            marked,
            (yield from self._tables()),
            unreadable=self.unreadable,
            behaviour=[name for name in behaviour if name in sources],
            notes=self.notes,
        )

    def _signals(self, groups: list[h5py.Group]) -> Task[dict[str, Continuous]]:
        found = {}
        for group in groups:
            try:
                found[_name(group)] = yield from self._signal(group)
            except InputError as error:
                self._refuse(group, error)
        return found

    def _signal(self, group: h5py.Group) -> Task[Continuous]:
        if "starting_time" in group and "timestamps" not in group:
            return (yield from nwb_series.series(self.path, group, None))
        stamps = group["timestamps"]
        if not len(self.clocks[stamps.id]):  # series often share their times
            self.clocks[stamps.id] = (yield from whole(stamps)).astype(float, copy=False)
        clock = self.clocks[stamps.id]
        signal = yield from nwb_series.series(self.path, group, clock)
        steps = yield from uneven.local_steps(clock)
        if not uneven.rate_changes(steps):
            return signal
        if nwb_series.is_behaviour(group) and not uneven.is_steady_in_parts(steps):
            return signal  # behaviour is averaged in bins by its own times, however irregular
        signal = uneven.at_one_rate(signal, clock, steps)
        self.notes.append(
            f"The rate of “{_name(group)}” varies down to {1 / steps.max():.4g} Hz. It was brought"
            f" to {signal.rate:.4g} Hz throughout, with straight lines between slower samples."
        )
        return signal

    def _spike_events(self) -> Task[Spikes]:
        """Each series holds the unsorted spikes of one electrode or group, and their waveforms."""
        trains = []
        for group in self.crossings:
            trains.append(in_order((yield from whole(group["timestamps"]))))
        return Spikes(trains=trains, seconds=1.0, channels=distinct([*map(_leaf, self.crossings)]))

    def _tables(self) -> Task[list[Table]]:
        tables, counts = [], Counter(map(_leaf, self.events))
        for group in sorted(self.events, key=lambda g: (_rank(g), g.name)):
            own = counts[_leaf(group)] == 1 or group.parent.name == "/intervals"
            name = _leaf(group) if own else _name(group)
            if "colnames" in group.attrs:
                tables += yield from nwb_tables.event_tables(name, group)
                if wide := nwb_tables.wide_columns(group):
                    self.notes.append(
                        f"Columns of “{name}” with many numbers in a row were not read:"
                        f" {listed(wide)}."
                    )
            else:
                tables.append((yield from nwb_tables.event_series(name, group)))
        return tables


def _rank(events: h5py.Group) -> int:
    return 0 if events.name == "/intervals/trials" else 1 if "start_time" in events else 2
