"""neo's raw readers, each with what the adapter in ``rigs`` must know beyond their common calls.

Where neo drops something that the file says of time, such as a pause, it is taken from what neo
parsed. That leans on neo's inner names, so its version is pinned.
"""

import re
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from neo import rawio

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers import companions
from neuroweft.io.readers.decoding import text_of
from neuroweft.io.readers.pauses import true_rate

Blocks = tuple[Array, Array, Array]
"""Of each block of samples: its time, the index of its first sample, and its length."""
Events = tuple[Array, Array | None, Any]
"""Times and durations in seconds, and labels."""

_ALL_TIME = {"t_start": -1.0, "t_stop": 1e9}
_NEURALYNX_RECORD = 512
_ABF_BLOCK, _ABF_TAG = 512, np.dtype([("tick", "<i4"), ("text", "S56"), ("type", "<i4")])
_STAMP_STRIDE = 4096
_NEX_WAVEFORMS, _NEX_MARKERS, _NEX_FIELD_NAME = 3, 6, 64


class Rig(rawio.baserawio.BaseRawIO):
    """``limits`` ask for all spikes and events at once, where neo would lose those in no segment.

    ``splits_channels`` says that each channel comes as a stream of its own.
    """

    limits: dict[str, float] = {}  # noqa: RUF012
    in_sweeps = False
    splits_channels = False
    usual_unit = ""

    def stream_channels(self, stream: int) -> Array:
        channels = self.header["signal_channels"]
        return channels[channels["stream_id"] == self.header["signal_streams"]["id"][stream]]

    def stream_name(self, stream: int) -> str:
        return str(self.header["signal_streams"]["name"][stream])

    def rate(self, stream: int) -> float:
        return float(self.get_signal_sampling_rate(stream))

    def blocks(self, segment: int, stream: int) -> Blocks:
        start = self.get_signal_t_start(0, segment, stream)
        length = self.get_signal_size(0, segment, stream)
        return np.array([start], float), np.zeros(1, int), np.array([length], int)

    def events(self, segment: int, channel: int) -> Events:
        stamps, lengths, labels = self.get_event_timestamps(0, segment, channel, **self.limits)
        if lengths is not None:
            lengths = self.rescale_epoch_duration(lengths, "float64", channel)
        return self.rescale_event_timestamp(stamps, "float64", channel), lengths, labels

    def train(self, segment: int, unit: int) -> Array:
        stamps = self.get_spike_timestamps(0, segment, unit, **self.limits)
        return np.asarray(self.rescale_spike_timestamp(stamps, "float64"))

    def unit(self, index: int) -> tuple[str, str]:
        """Its name and its quality. After "#" comes its cluster: 0 is unsorted, and 255 noise."""
        name, key = (str(self.header["spike_channels"][field][index]) for field in ("name", "id"))
        cluster = re.search(r"#(\d+)$", name) or re.search(r"#(\d+)$", key)
        if cluster and not name.endswith(cluster[0]):
            name += cluster[0]
        return name, {"0": "unsorted", "255": "noise"}.get(cluster[1] if cluster else "", "sorted")


class Blackrock(Rig, rawio.BlackrockRawIO):
    def _match_nsx_and_nev_segment_ids(self, number: int) -> None:
        """Unless the clock was reset, times tell the segment. neo counts some pauses twice."""
        segments = self._nsx_data_header[number]
        filled = np.array([i for i, each in enumerate(segments) if each["nb_data_points"] > 1])
        starts = [segments[index]["timestamp"] for index in filled]
        stated = all(isinstance(start, int | np.integer) for start in starts)
        if getattr(self, "_nb_segment_nev", 1) > 1 or not stated or starts != sorted(set(starts)):
            return super()._match_nsx_and_nev_segment_ids(number)
        for records, owners in self.nev_data.values():
            owners[:] = filled[np.searchsorted(starts[1:], records["timestamp"], "right")]
        return None

    def _get_nsx_fid(self, number: int) -> Any:
        """neo never closes these."""
        known = number in getattr(self, "_nsx_fids", ())
        file = super()._get_nsx_fid(number)
        if not known:
            weakref.finalize(self, file.close)
        return file


class Intan(Rig, rawio.IntanRawIO):
    pass


class Spike2(Rig, rawio.Spike2RawIO):
    limits = _ALL_TIME
    splits_channels = True

    def events(self, segment: int, channel: int) -> Events:
        """A level channel lists its rises and its falls, which are different events."""
        times, _, labels = super().events(segment, channel)
        info = self._channel_infos[int(self.header["event_channels"]["id"][channel])]
        if "init_low" in info:
            edges = ("on", "off") if info["init_low"] else ("off", "on")
            labels = [f"{info['title']} {edges[index % 2]}" for index in range(len(times))]
        return times, None, labels


class Neuralynx(Rig, rawio.NeuralynxRawIO):
    """Opened as one segment, whose pauses and true rate show in the records' own times."""

    limits = _ALL_TIME

    def stream_name(self, stream: int) -> str:
        return f"signals at {self.get_signal_sampling_rate(stream):g} Hz"

    def rate(self, stream: int) -> float:
        starts, _, lengths = self.blocks(0, stream)
        return true_rate(starts, lengths, super().rate(stream))

    def blocks(self, segment: int, stream: int) -> Blocks:
        first = self.stream_channels(stream)[0]
        records = self._sigs_memmaps[segment][first["name"], first["id"]]
        starts = records["timestamp"] / 1e6 - self.global_t_start
        lengths = np.minimum(records["nb_valid"], _NEURALYNX_RECORD).astype(int)
        return starts, np.arange(len(records)) * _NEURALYNX_RECORD, lengths


class Plexon(Rig, rawio.PlexonRawIO):
    limits = _ALL_TIME
    usual_unit = "mV"

    def _parse_header(self) -> None:
        super()._parse_header()
        for channel, stored in self._data_blocks[5].items():
            # neo miscounts blocks of unequal sizes, and loses the last if it is read to its end.
            blocks = self._data_blocks[5][channel] = np.append(stored, np.zeros(1, stored.dtype))
            blocks["cumsum"] = (np.cumsum(blocks["size"]) - blocks["size"]) // 2

    def blocks(self, segment: int, stream: int) -> Blocks:
        blocks = self._data_blocks[5][int(self.stream_channels(stream)["id"][0])][:-1]
        starts = blocks["timestamp"] / self._global_ssampling_rate
        return starts, blocks["cumsum"], blocks["size"] // 2

    def events(self, segment: int, channel: int) -> Events:
        """Only the strobed channel has codes."""
        times, _, labels = super().events(segment, channel)
        return times, None, labels if set(labels) != {"0"} else [""] * len(times)


class NeuroExplorer(Rig, rawio.NeuroExplorerRawIO):
    splits_channels = True

    def _stamps(self, entity: Any, column: int = 0) -> Array:
        count = int(entity["n"])
        start = int(entity["offset"]) + 4 * count * column
        return np.frombuffer(self._memmap, "<i4", count, start).astype(np.int64)

    def blocks(self, segment: int, stream: int) -> Blocks:
        entity = self._entity_headers[int(self.stream_channels(stream)["id"][0])]
        firsts = self._stamps(entity, 1)
        lengths = np.diff(firsts, append=int(entity["NPointsWave"]))
        return self._stamps(entity) / self.global_header["freq"], firsts, lengths

    def events(self, segment: int, channel: int) -> Events:
        """A marker's text ends at its first zero, and neo fails on the stray bytes after that."""
        entity = self._entity_headers[int(self.header["event_channels"]["id"][channel])]
        if entity["type"] != _NEX_MARKERS:
            return super().events(segment, channel)
        stamps = self._stamps(entity)
        start = int(entity["offset"]) + 4 * len(stamps) + _NEX_FIELD_NAME
        texts = np.frombuffer(self._memmap, f"S{entity['MarkerLength']}", len(stamps), start)
        words = {text: text_of(text.partition(b"\0")[0]) for text in set(texts)}
        return stamps / self.global_header["freq"], None, [words[text] for text in texts]

    def train(self, segment: int, unit: int) -> Array:
        entity = self._entity_headers[int(self.header["spike_channels"]["id"][unit])]
        return self._stamps(entity) / self.global_header["freq"]

    def unit(self, index: int) -> tuple[str, str]:
        """Waveforms repeat the spikes of a neuron."""
        entity = self._entity_headers[int(self.header["spike_channels"]["id"][index])]
        return entity["name"], "waveforms" if entity["type"] == _NEX_WAVEFORMS else "sorted"


class Axon(Rig, rawio.AxonRawIO):
    in_sweeps = True

    def events(self, segment: int, channel: int) -> Events:
        """Tags count the protocol's ticks, or else all channels' samples. neo loses ABF 1's."""
        info = self._axon_info
        tick = info.get("protocol", info)["fSynchTimeUnit"] * 1e-6
        tick = tick or 1 / (self.rate(0) * len(self.stream_channels(0)))
        block = info.get("lTagSectionPtr") or 0
        if "sections" in info:
            block = info["sections"]["TagSection"]["uBlockIndex"]
        count = len(info["listTag"]) * (segment == 0)
        tags = np.fromfile(self.filename, _ABF_TAG, count, offset=block * _ABF_BLOCK)
        texts = [text_of(text.partition(b"\0")[0]) for text in tags["text"]]
        return tags["tick"] * tick, None, texts


class OpenEphysLegacy(Rig, rawio.OpenEphysRawIO):
    _gap_mode: bool

    def _parse_header(self) -> None:
        super()._parse_header()
        if self._gap_mode:  # in which neo fills the pauses with zeros
            for channels in self._sigs_memmap.values():
                first, *others = (records["timestamp"] for records in channels.values())
                if not all(np.array_equal(first, other) for other in others):
                    raise InputError("Its channels pause at different times. Open them apart.")
            self._gap_mode = False

    def blocks(self, segment: int, stream: int) -> Blocks:
        records = self._sigs_memmap[segment][0]
        lengths = np.full(len(records), records["samples"].shape[1])
        return records["timestamp"] / self.rate(stream), np.cumsum(lengths) - lengths, lengths

    def events(self, segment: int, channel: int) -> Events:
        """A line's rise is the event. neo lists its fall under the same name."""
        records = self._events_memmap.get(segment)
        if records is None:
            return np.empty(0), None, []
        rises = records[(records["event_type"] == 3) & (records["event_id"] == 1)]
        labels = [f"line {line + 1}" for line in rises["chan_id"].tolist()]
        return rises["timestamp"] / self._event_sampling_rate, None, labels


class OpenEphys(Rig, rawio.OpenEphysBinaryRawIO):
    """Since version 0.6, timestamps are seconds on a clock that the streams share.

    neo takes those for events but sample numbers for signals, and scales older events twice.
    """

    def _seconds(self, stream: int) -> Array | None:
        buffer = int(self.header["signal_streams"]["buffer_id"][stream])
        folder = Path(self._sig_streams[0][0][buffer]["raw_filename"]).parent
        if not (folder / "sample_numbers.npy").is_file():
            return None
        seconds = np.load(folder / "timestamps.npy", mmap_mode="r")
        return seconds if 0 <= seconds[0] < seconds[-1] else None

    def rate(self, stream: int) -> float:
        starts, _, lengths = self.blocks(0, stream)
        return true_rate(starts, lengths, super().rate(stream))

    def blocks(self, segment: int, stream: int) -> Blocks:
        if (seconds := self._seconds(stream)) is None:
            return super().blocks(segment, stream)
        length = min(len(seconds), self.get_signal_size(0, segment, stream))
        firsts = np.arange(0, length, _STAMP_STRIDE)
        return seconds[firsts], firsts, np.diff(firsts, append=length)

    def events(self, segment: int, channel: int) -> Events:
        info = self._evt_streams[0][segment][channel]
        shared = self.signal_streams_count() and self._seconds(0) is not None
        counted = info.get("sample_numbers_npy", info["timestamps_npy"])
        times = (
            np.load(info["timestamps_npy"]) if shared else np.load(counted) / info["sample_rate"]
        )
        if (states := info.get("states", info.get("channel_states"))) is None:
            return times, None, info["labels"]
        return times[states > 0], None, [f"line {line}" for line in states[states > 0]]


def unopened(path: Path) -> Rig:
    """The reader for this file and its companions."""
    suffix = path.suffix.lower()
    if path.is_dir():
        if not re.fullmatch(r"experiment\d+/recording\d+", "/".join(path.parts[-2:])):
            raise InputError("Give its folders Open Ephys's names, as in experiment1/recording1.")
        return OpenEphys(str(path))
    if companions.is_neuralynx(path):
        names = [file.name for file in companions.neuralynx_set(path)]
        return Neuralynx(str(path.parent), names, gap_tolerance_ms=1e12)
    if suffix in companions.BLACKROCK:
        return Blackrock(str(path.with_suffix("")), gap_tolerance_ms=1.0)
    if suffix == ".continuous":
        return OpenEphysLegacy(str(path.parent))
    if suffix == ".plx":
        return Plexon(str(path), progress_bar=False)
    if suffix == ".smr":  # neo would part channels that differ in gain
        return Spike2(str(path), try_signal_grouping=False)
    return {".nex": NeuroExplorer, ".abf": Axon}.get(suffix, Intan)(str(path))
