"""One small recording in every format, written by that format's own library."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
from scipy.io import savemat

from tests import signal_files

RATE = 100
CHANNELS = ["Cz", "Pz", "Oz"]
ONSETS = np.arange(1.0, 9.0)
LABELS = ["left", "right", "right", "left"] * 2
SIGNAL = np.random.default_rng(0).integers(-200, 200, (3, 10 * RATE)) / 4
TRIALS = np.stack([SIGNAL[:, int(onset * RATE) :][:, :50] for onset in ONSETS])
TRAINS = [np.sort(np.random.default_rng(unit).choice(10_000, 400, False)) for unit in range(3)]
"""In milliseconds."""
COUNTS = np.array(
    [[np.histogram(t, 1000 * o + np.arange(0, 501, 100))[0] for t in TRAINS] for o in ONSETS]
)
SAMPLES = {}
"""For each name: the function that writes it, the choices that load it, and what it holds."""
WINDOW = {"window": (0, 0.5)}
BINS = {"window": (0, 0.5), "bin_width": 0.1}


def sample(name, expected=TRIALS, **choices):
    def register(write):
        SAMPLES[name] = write, choices, expected
        return write

    return register


def cells(items):
    return np.fromiter(items, object, len(items))


def long_table():
    index = pd.MultiIndex.from_product([range(1, 9), CHANNELS, np.arange(50) / RATE])
    frame = index.to_frame(False, ["trial", "channel", "time"]).assign(value=TRIALS.ravel())
    return frame.assign(label=np.repeat(LABELS, 150))


def wide_table():
    wide = long_table().pivot(index=["trial", "label", "channel"], columns="time", values="value")
    return wide.reindex(CHANNELS, level="channel").reset_index()


def stacked_table():
    frame = long_table().pivot(index=["trial", "label", "time"], columns="channel", values="value")
    return frame[CHANNELS].reset_index()


def continuous_table():
    frame = pd.DataFrame(
        {"time": np.arange(10 * RATE) / RATE, **dict(zip(CHANNELS, SIGNAL, strict=True))}
    )
    return frame.assign(label=pd.Series(LABELS, (ONSETS * RATE).astype(int)))


def spike_table():
    rows = [
        (trial + 1, LABELS[trial], unit + 1, time - 1000 * onset)
        for trial, onset in enumerate(ONSETS)
        for unit, train in enumerate(TRAINS)
        for time in train[(train >= 1000 * onset) & (train <= 1000 * onset + 500)]
    ]
    return pd.DataFrame(rows, columns=["trial", "label", "unit", "time_ms"])


TABLES = {
    "long": (long_table, TRIALS, {}),
    "wide": (wide_table, TRIALS, {}),
    "stacked": (stacked_table, TRIALS, {}),
    "continuous": (continuous_table, TRIALS, WINDOW),
    "spikes": (spike_table, COUNTS, BINS),
}
for _layout, (_table, _expected, _choices) in TABLES.items():
    sample(f"{_layout}.csv", _expected, **_choices)(lambda p, t=_table: t().to_csv(p, index=False))
    sample(f"{_layout}.xlsx", _expected, **_choices)(
        lambda p, t=_table: t().to_excel(p, index=False)
    )


@sample("arrays.npz")
def _npz(path):
    np.savez(path, data=TRIALS, label=LABELS, channels=CHANNELS, times=np.arange(50) / RATE)


@sample("array.npy")
def _npy(path):
    np.save(path, TRIALS)


def _mat_variables():
    return {"eeg": TRIALS.transpose(1, 2, 0), "label": cells(LABELS), "channels": cells(CHANNELS)}


@sample("array.mat")
def _mat(path):
    savemat(path, _mat_variables())


@sample("compressed.mat")
def _compressed(path):
    savemat(path, _mat_variables(), do_compression=True)


def _structs():
    return np.array(list(zip(TRIALS, LABELS, strict=True)), [("emg", object), ("label", object)])


@sample("structs.mat")
def _mat_structs(path):
    savemat(path, {"trials": _structs()})


def _fieldtrip():
    times = [np.arange(50.0)[None] / RATE] * 8
    fields = {"trial": cells(list(TRIALS)), "time": cells(times), "label": cells(CHANNELS)}
    return {"data": fields | {"trialinfo": np.arange(8.0)[:, None] % 2}}


@sample("fieldtrip.mat")
def _mat_fieldtrip(path):
    savemat(path, _fieldtrip())


def _v73(path, variables):
    import hdf5storage

    hdf5storage.savemat(str(path), variables, store_python_metadata=False)


sample("array-v73.mat")(lambda path: _v73(path, _mat_variables()))
sample("structs-v73.mat")(lambda path: _v73(path, {"trials": _structs()}))
sample("fieldtrip-v73.mat")(lambda path: _v73(path, _fieldtrip()))


@sample("cells.mat", COUNTS, time_unit="ms", **BINS)
def _mat_spikes(path):
    savemat(path, {"units": cells(TRAINS), "onsets": ONSETS * 1000, "label": cells(LABELS)})


@sample("signal.h5", **WINDOW)
def _hdf5(path):
    import h5py

    with h5py.File(path, "w") as file:
        file.create_dataset("session/lfp", data=SIGNAL.T, compression="gzip").attrs["fs"] = RATE
        file["events/onset"], file["events/label"] = ONSETS, LABELS


def write_nwb(path, fill):
    import pynwb

    file = pynwb.NWBFile("test", "test", datetime(2020, 1, 1, tzinfo=UTC))
    file.add_trial_column("label", "the side")
    for onset, label in zip(ONSETS, LABELS, strict=True):
        file.add_trial(onset, onset + 0.5, label=label)
    fill(file)
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(file)


@sample("units.nwb", COUNTS, bin_width=0.1)
def _nwb_units(path):
    write_nwb(path, lambda file: [file.add_unit(spike_times=train / 1000) for train in TRAINS])


@sample("series.nwb")
def _nwb_series(path):
    from pynwb.ecephys import ElectricalSeries

    def fill(file):
        group = file.create_electrode_group("g", "g", "g", file.create_device("d"))
        for _ in CHANNELS:
            file.add_electrode(group=group, location="cortex")
        region = file.create_electrode_table_region([0, 1, 2], "all")
        stored = (SIGNAL.T * 4).astype(np.int16)
        file.add_acquisition(
            ElectricalSeries(
                name="lfp", data=stored, electrodes=region, rate=100.0, conversion=0.25
            )
        )

    write_nwb(path, fill)


@sample("rois.nwb")
def _nwb_rois(path):
    from pynwb import ophys
    from pynwb.testing.mock.ophys import mock_PlaneSegmentation

    def fill(file):
        region = mock_PlaneSegmentation(n_rois=3, nwbfile=file).create_roi_table_region(
            "all", [0, 1, 2]
        )
        stamps = np.arange(10 * RATE) / RATE
        file.processing["ophys"].add(
            ophys.RoiResponseSeries(
                name="f", data=SIGNAL.T, rois=region, unit="a.u.", timestamps=stamps
            )
        )

    write_nwb(path, fill)


def raw_eeg():
    import mne

    raw = mne.io.RawArray(SIGNAL * 1e-6, mne.create_info(CHANNELS, RATE, "eeg"), verbose="error")
    return raw.set_annotations(mne.Annotations(ONSETS, 0, LABELS))


def _export(path):
    raw_eeg().export(path, verbose="error")


for _name in "eeg.edf", "eeg.bdf", "eeg.vhdr", "eeg.set":
    sample(_name, TRIALS * 1e-6, **WINDOW)(_export)
sample("eeg_raw.fif", TRIALS * 1e-6, **WINDOW)(lambda path: raw_eeg().save(path, verbose="error"))


def epochs_eeg():
    import mne

    events, names = mne.events_from_annotations(raw := raw_eeg(), verbose="error")
    return mne.Epochs(raw, events, names, 0, 0.49, None, preload=True, verbose="error")


sample("eeg-epo.fif", TRIALS * 1e-6)(lambda path: epochs_eeg().save(path, verbose="error"))
sample("epochs.set", TRIALS * 1e-6)(lambda path: epochs_eeg().export(path, verbose="error"))


@sample("motion.c3d", **WINDOW)
def _c3d(path):
    import ezc3d

    file = ezc3d.c3d()
    for group, rate, labels in ("POINT", 50, ["heel"]), ("ANALOG", RATE, CHANNELS):
        file["parameters"][group]["RATE"]["value"] = [rate]
        file["parameters"][group]["LABELS"]["value"] = labels
    file["data"]["points"], file["data"]["analogs"] = np.ones((4, 1, 500)), SIGNAL[None]
    for onset, label in zip(ONSETS, LABELS, strict=True):
        file.add_event([0, onset], label=label)
    file.write(str(path))


@sample("streams.xdf", **WINDOW)
def _xdf(path):
    fields = {"name": "amp", "nominal_srate": RATE}
    signal = fields, np.arange(10 * RATE) / RATE, SIGNAL.T, []
    signal_files.xdf(path, signal, ({"name": "cues"}, ONSETS, LABELS, []))


@sample("units.nex", COUNTS, **BINS)
def _nex(path):
    marks = [(int(1000 * at), label) for at, label in zip(ONSETS, LABELS, strict=True)]
    signal_files.nex(path, 1000, dict(zip("abc", TRAINS, strict=True)), marks, {})


@sample("frame.RData")
def _rdata(path):
    import rdata

    frame = stacked_table().astype({"label": "category", "trial": float})
    frame.columns = list(frame.columns)
    rdata.write_rda(path, {"recording": frame})


@sample("phy", COUNTS, **BINS)
def _phy(folder):
    folder.mkdir()
    times, clusters = np.concatenate(TRAINS) * 30, np.repeat([2, 5, 9], 400)
    np.save(folder / "spike_times.npy", np.sort(times).astype(np.uint64)[:, None])
    np.save(folder / "spike_clusters.npy", clusters[np.argsort(times)].astype(np.int32))
    (folder / "params.py").write_text("raise SystemExit\nsample_rate = 30000.\n", "utf-8")
    (folder / "cluster_group.tsv").write_text("cluster_id\tgroup\n2\tgood\n5\tnoise\n", "utf-8")
    pd.DataFrame({"onset": ONSETS, "label": LABELS}).to_csv(folder / "events.csv", index=False)


@sample("suite2p", **WINDOW)
def _suite2p(folder):
    folder.mkdir()
    np.save(folder / "F.npy", SIGNAL)
    np.save(folder / "Fneu.npy", np.ones_like(SIGNAL))
    np.save(folder / "iscell.npy", np.ones((3, 2)))
    np.save(folder / "ops.npy", {"nplanes": 1, "fs": float(RATE)})
    pd.DataFrame({"onset": ONSETS, "label": LABELS}).to_csv(folder / "events.csv", index=False)


def written(name, folder):
    """Write a sample. Returns its path, the choices that load it, and the trials that it holds."""
    write, choices, expected = SAMPLES[name]
    write(folder / name)
    second = {"table_file": folder / name / "events.csv"} if name in ("phy", "suite2p") else {}
    return folder / name, choices | second, expected
