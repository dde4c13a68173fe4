"""Writers of formats that no library of ours writes, byte by byte as their makers lay them out."""

import json
import struct

import numpy as np


def placed(size, *fields):
    """Zeros, with each (offset, format, values...) packed in."""
    block = bytearray(size)
    for offset, form, *values in fields:
        struct.pack_into(f"<{form}", block, offset, *values)
    return bytes(block)


def xdf(path, *streams):
    """Each stream is (header fields, times, rows, clock offsets as (time, offset))."""

    def chunk(tag, number, body):
        return struct.pack("<BIHI", 4, len(body) + 6, tag, number) + body

    def sample(time, row):
        if isinstance(row, str):
            return struct.pack("<BdBB", 8, time, 1, len(row.encode())) + row.encode()
        return struct.pack("<Bd", 8, time) + np.asarray(row, "<f4").tobytes()

    content = b"XDF:"
    for number, (fields, times, rows, offsets) in enumerate(streams, 1):
        text = isinstance(rows[0], str)
        sizes = {"channel_count": 1 if text else len(rows[0]), "nominal_srate": 0}
        fields = sizes | {"channel_format": "string" if text else "float32"} | fields
        info = "".join(f"<{key}>{value}</{key}>" for key, value in fields.items())
        content += chunk(2, number, f"<info>{info}</info>".encode())
        for first in range(0, len(times), 100):
            part = list(map(sample, times[first : first + 100], rows[first : first + 100]))
            content += chunk(3, number, bytes([1, len(part)]) + b"".join(part))
        content += b"".join(chunk(4, number, struct.pack("<2d", *pair)) for pair in offsets)
    path.write_bytes(content)


def xdf_channels(*described):
    entries = (f"<channel><label>{n}</label><unit>{u}</unit></channel>" for n, u in described)
    return f"<channels>{''.join(entries)}</channels>"


def gdf(path, stored, rate, names, units, events, *, event_rate=None):
    """Version 2.2 for units as codes, else 1.25. Events are (sample from 0, code, length)."""
    count, new = len(names), isinstance(units[0], int)
    head = placed(
        256,
        (0, "8s", b"GDF 2.20" if new else b"GDF 1.25"),
        (8, "160s", b"X X" if new else b"X X".ljust(160)),
        *([] if new else [(168, "16s", b"2020010100000000")]),
        (184, "H", count + 1) if new else (184, "q", 256 * (count + 1)),
        (236, "q2IH", stored.shape[1], 1, rate, count),
    )
    ranges = np.repeat([-1000, 1000], count)
    head += b"".join(name.encode().ljust(16) for name in names) + bytes(80 * count)
    if new:
        head += bytes(6 * count) + np.array(units, "<u2").tobytes()
    else:
        head += b"".join(unit.encode("latin-1").ljust(8) for unit in units)
    head += ranges.astype("<f8").tobytes() + ranges.astype("<f8" if new else "<i8").tobytes()
    head += bytes(80 * count) + np.repeat([1, 3], count).astype("<i4").tobytes() + bytes(32 * count)
    places, codes, lengths = np.array(events).T
    if new:
        table = b"\3" + len(events).to_bytes(3, "little") + struct.pack("<f", event_rate or rate)
    else:
        table = b"\3" + (event_rate or rate).to_bytes(3, "little") + struct.pack("<I", len(events))
    columns = (places + 1, "<u4"), (codes, "<u2"), (codes * 0, "<u2"), (lengths, "<u4")
    table += b"".join(column.astype(kind).tobytes() for column, kind in columns)
    path.write_bytes(head + stored.T.astype("<i2").tobytes() + table)


def cnt(path, stored, rate, names, events):
    """Neuroscan, in microvolts. Events are (sample from 0, code)."""
    count, first = len(names), 900 + 75 * len(names)
    end = first + 2 * stored.size
    head = placed(
        900, (370, "H", count), (376, "H", rate), (864, "i", stored.shape[1]), (886, "i", end)
    )
    for index, name in enumerate(names):
        place = (19, "2f", 10.0 * index, 5.0 * index**2)
        head += placed(75, (0, "10s", name.encode()), place, (59, "f", 204.8), (71, "f", 1.0))
    rows = (struct.pack("<HBBl", code, 0, 0, first + 2 * count * (at + 1)) for at, code in events)
    table = struct.pack("<Bll", 1, 8 * len(events), 0) + b"".join(rows)
    path.write_bytes(head + stored.T.astype("<i2").tobytes() + table)


def egi(path, microvolts, rate, flags):
    """Simple binary. ``flags`` has a row of ones and zeros for each code of four letters."""
    count, length = microvolts.shape
    head = struct.pack(
        ">i6hi5hih", 4, 2020, 1, 1, 0, 0, 0, 0, rate, count, 1, 0, 0, length, len(flags)
    )
    rows = np.vstack([microvolts, *flags.values()]).T.astype(">f4")
    path.write_bytes(head + "".join(flags).encode() + rows.tobytes())


def nex(path, ticks, trains, marks, signals):
    """``marks`` are (tick, text); each signal is (rate, fragments as (tick, samples))."""
    entities = [(0, name, len(t), [], np.array(t, "<i4").tobytes()) for name, t in trains.items()]
    texts = b"".join((text.encode() + b"\0").ljust(12, b"\xcc") for _, text in marks)
    body = np.array([at for at, _ in marks], "<i4").tobytes() + bytes(64) + texts
    entities.append((6, "cues", len(marks), [(132, "2i", 1, 12)], body))
    for name, (rate, fragments) in signals.items():
        starts, parts = zip(*fragments, strict=True)
        firsts = np.cumsum([0, *map(len, parts)])
        body = np.array([*starts, *firsts[:-1]], "<i4").tobytes()
        body += np.concatenate(parts).astype("<i2").tobytes()
        entities.append((5, name, len(parts), [(112, "2di", rate, 1.0, firsts[-1])], body))
    head = placed(544, (0, "4si", b"NEX1", 104), (264, "d3i", ticks, 0, 10**8, len(entities)))
    offset = 544 + 208 * len(entities)
    for kind, name, count, more, body in entities:
        head += placed(208, (0, "2i64s2i", kind, 100, name.encode(), offset, count), *more)
        offset += len(body)
    path.write_bytes(head + b"".join(body for *_, body in entities))


def plx(path, ticks, spikes, strobes, rate, blocks):
    """Spikes are (tick, cluster), strobes (tick, code), and blocks (tick, (channel, time) mV)."""
    count = len(blocks[0][1])
    head = placed(
        7504,
        (0, "4si", b"PLEX", 106),
        (136, "12i", ticks, 1, 1, count, 0, 0, 2020, 1, 1, 0, 0, 0),
        (202, "2B3H", 12, 12, 2048, 2048, 1),
    )
    head += placed(1020, (0, "32s", b"sig001"), (64, "i", 1), (80, "i", 1))
    head += placed(296, (0, "32si", b"Strobed", 257))
    for row in range(count):
        head += placed(296, (0, "32s5i", f"FP{row + 1:02}".encode(), row, rate, 1, 1, 1))
    body = [struct.pack("<2HI4H", 1, 0, tick, 1, cluster, 0, 0) for tick, cluster in spikes]
    body += [struct.pack("<2HI4H", 4, 0, tick, 257, code, 0, 0) for tick, code in strobes]
    for tick, values in blocks:
        for row, samples in enumerate(values):
            body.append(struct.pack("<2HI4H", 5, 0, tick, row, 0, 1, len(samples)))
            body.append(samples.astype("<i2").tobytes())
    path.write_bytes(head + b"".join(body))


def nsx(path, period, blocks):
    """Version 2.3, in microvolts. Blocks are (tick at 30 kHz, (channel, time) samples)."""
    count = len(blocks[0][1])
    head = placed(
        314,
        (0, "8s2BI", b"NEURALCD", 2, 3, 314 + 66 * count),
        (286, "2I8HI", period, 30000, 2020, 1, 3, 1, 0, 0, 0, 0, count),
    )
    for row in range(1, count + 1):
        fields = b"CC", row, f"elec{row}".encode(), 1, row, -1000, 1000, -1000, 1000, b"uV"
        head += placed(66, (0, "2sH16s2B4h16s", *fields))
    for tick, values in blocks:
        head += struct.pack("<B2I", 1, tick, values.shape[1]) + values.T.astype("<i2").tobytes()
    path.write_bytes(head)


def blackrock_nev(path, spikes, codes):
    """Spikes on one electrode are (tick, cluster), and digital inputs (tick, code)."""
    sizes = b"NEURALEV", 2, 3, 1, 368, 104, 30000, 30000, 2020, 1, 3, 1
    head = placed(336, (0, "8s2BH4I4H", *sizes), (332, "I", 1))
    head += placed(32, (0, "8sH2BH", b"NEUEVWAV", 1, 1, 1, 250), (21, "BH", 2, 48))
    rows = [(tick, 1, cluster, 0, 0) for tick, cluster in spikes]
    rows += [(tick, 0, 1, 0, code) for tick, code in codes]
    path.write_bytes(head + b"".join(placed(104, (0, "IH2BH", *row)) for row in sorted(rows)))


def _neuralynx_header(path, channel, kind, rate=32000):
    lines = {
        "FileType": kind,
        "FileVersion": 3.4,
        "ApplicationName": 'Cheetah "6.3.2 "',
        "TimeCreated": "2020/01/01 00:00:00",
        "TimeClosed": "2020/01/01 01:00:00",
        "AcquisitionSystem": "AcqSystem1 DigitalLynxSX",
        "AcqEntName": path.stem,
        "SamplingFrequency": rate,
        "ADBitVolts": "0.000001",
        "ADChannel": channel,
        "NumADChannels": 1,
        "InputRange": 1000,
        "InputInverted": False,
        "WaveformLength": 32,
    }
    text = "".join(f"-{key} {value}\r\n" for key, value in lines.items())
    text = text.partition("-SamplingFrequency")[0] if kind == "Event" else text
    return f"######## Neuralynx Data File Header\r\n{text}".encode().ljust(16384, b"\0")


def ncs(path, channel, rate, records):
    """Records are (microseconds, up to 512 samples in microvolts)."""
    body = b"".join(
        struct.pack("<Q3I", at, channel, rate, len(values))
        + values.astype("<i2").tobytes().ljust(1024, b"\7")
        for at, values in records
    )
    path.write_bytes(_neuralynx_header(path, channel, "NCS", rate) + body)


def nse(path, spikes):
    body = b"".join(placed(112, (0, "Q2I", at, 9, cluster)) for at, cluster in spikes)
    path.write_bytes(_neuralynx_header(path, 9, "Spike") + body)


def neuralynx_nev(path, marks):
    rows = (placed(184, (6, "Q2h", at, 11, 1), (56, "128s", text.encode())) for at, text in marks)
    path.write_bytes(_neuralynx_header(path, 0, "Event") + b"".join(rows))


def smr(path, ticks_per_sample, waves, marks):
    """Ticks last 10 µs. ``waves`` maps a name to (first tick, gain, samples); marks are ticks."""

    def counted(text):
        return bytes([len(text)]) + text.encode()

    head = placed(512, (0, "h", 6), (20, "2h", 10, 1), (30, "h", len(waves) + 1), (44, "d", 1e-6))
    channels = [
        (name, 1, gain, first, first + (len(values) - 1) * ticks_per_sample, values.astype("<i2"))
        for name, (first, gain, values) in waves.items()
    ] + [("stim", 3, 0, marks[0], marks[-1], np.array(marks, "<i4"))]
    offset, body = 512 + 140 * len(channels), b""
    for name, kind, gain, first, last, values in channels:
        at = offset + len(body)
        head += placed(
            140,
            (6, "2ih", at, at, 1),
            (102, "ih10sfB", ticks_per_sample, 0, counted(name), 0, kind),
            (124, "2f6s", gain * 6553.6, 0, counted("mV")),
        )
        body += struct.pack("<4i2h", -1, -1, first, last, 0, len(values)) + values.tobytes()
    path.write_bytes(head + body)


def rhd(path, rate, stored, line):
    """Version 1.3: amplifier channels in steps of 0.195 µV, and one digital input."""

    def text(words):
        return struct.pack("<I", 2 * len(words)) + words.encode("utf-16-le")

    def channel(name, order, kind):
        return text(name) * 2 + struct.pack("<10h2f", order, order, kind, 1, *[0] * 8)

    head = struct.pack("<I2hfh6fh2f", 0xC6912702, 1, 3, rate, *[0] * 10) + text("") * 3
    head += struct.pack("<3h", 0, 0, 2) + text("Port A") + text("A")
    head += struct.pack("<3h", 1, len(stored), len(stored))
    head += b"".join(channel(f"A-{row:03}", row, 0) for row in range(len(stored)))
    head += text("Digital") + text("DIN") + struct.pack("<3h", 1, 1, 0) + channel("DIN-00", 0, 4)
    for first in range(0, stored.shape[1] - 59, 60):
        part = slice(first, first + 60)
        head += np.arange(first, first + 60, dtype="<i4").tobytes()
        head += (stored[:, part] + 32768).astype("<u2").tobytes() + line[part].astype(
            "<u2"
        ).tobytes()
    path.write_bytes(head)


def abf(path, rate, sweeps, tags=()):
    """Version 1.8, in mV. ``sweeps`` is (sweep, channel, time); tags are (microseconds, text)."""
    n_sweeps, count, length = sweeps.shape
    head = placed(
        6144,
        (0, "4sfhi", b"ABF ", 1.83, 5 if n_sweeps > 1 else 3, sweeps.size),
        (40, "3i", 14, 12, len(tags)),
        (92, "2ih", 13, n_sweeps * (n_sweeps > 1), 1),
        (120, "hf", count, 1e6 / rate / count),
        (130, "f", 1.0),
        (410, "16h", *range(count), *[-1] * (16 - count)),
        *((442 + 10 * row, "10s", f"IN {row}".encode()) for row in range(count)),
        *((602 + 8 * row, "8s", b"mV") for row in range(count)),
    )
    marks = b"".join(struct.pack("<i56si", at, text.encode().ljust(56), 1) for at, text in tags)
    starts = b"".join(struct.pack("<2i", 10**7 * n, count * length) for n in range(n_sweeps))
    samples = sweeps.transpose(0, 2, 1).astype("<f4").tobytes()
    path.write_bytes(head + marks.ljust(512, b"\0") + starts.ljust(512, b"\0") + samples)


def open_ephys(folder, rate, stored, first, edges, *, shared_from=None):
    """The binary format, in microvolts. ``edges`` are (sample from ``first``, ± line).

    With ``shared_from`` it is version 0.6, whose shared clock starts there.
    """
    signal, lines = folder / "continuous/Board-100.0", folder / "events/Board-100.0/TTL"
    signal.mkdir(parents=True)
    lines.mkdir(parents=True)
    channels = [
        {"channel_name": f"CH{n + 1}", "bit_volts": 1.0, "units": "uV"} for n in range(len(stored))
    ]
    both = {"sample_rate": rate, "num_channels": len(stored)}
    structure = {
        "continuous": [both | {"folder_name": "Board-100.0/", "channels": channels}],
        "events": [both | {"folder_name": "Board-100.0/TTL/", "channel_name": "TTL"}],
    }
    (folder / "structure.oebin").write_text(json.dumps(structure), "utf-8")
    stored.T.astype("<i2").tofile(signal / "continuous.dat")
    places, states = np.array(edges).T
    for where, samples in (signal, np.arange(stored.shape[1])), (lines, places):
        if shared_from is None:
            np.save(where / "timestamps.npy", samples + first)
        else:
            np.save(where / "sample_numbers.npy", samples + first)
            np.save(where / "timestamps.npy", samples / rate + shared_from)
    if shared_from is None:
        np.save(lines / "channels.npy", np.abs(states))
    np.save(lines / ("channel_states.npy" if shared_from is None else "states.npy"), states)


def open_ephys_legacy(folder, rate, stored, first, edges, pause=(0, 0)):
    """``pause`` is the stored sample before which it paused, and for how many samples."""

    def header(name):
        fields = {"version": 0.4, "date_created": "'1-Jan-2020'", "channel": f"'{name}'"}
        fields |= {"sampleRate": rate, "bitVolts": 1.0, "blockLength": 1024}
        return "".join(f"header.{k} = {v};\n" for k, v in fields.items()).encode().ljust(1024)

    folder.mkdir()
    for number, values in enumerate(stored, 1):
        records = (
            struct.pack("<q2H", first + at + pause[1] * (at >= pause[0]), 1024, 0)
            + values[at : at + 1024].astype(">i2").tobytes()
            + bytes(10)
            for at in range(0, len(values) - 1023, 1024)
        )
        (folder / f"100_CH{number}.continuous").write_bytes(
            header(f"CH{number}") + b"".join(records)
        )
    rows = (struct.pack("<qh4BH", first + at, 0, 3, 100, s > 0, abs(s) - 1, 0) for at, s in edges)
    (folder / "all_channels.events").write_bytes(header("Events") + b"".join(rows))
