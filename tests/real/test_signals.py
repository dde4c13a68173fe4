"""Real recordings of amplifiers and rigs, each against a read by other means."""

import ezc3d
import mne
import numpy as np
import pytest
import pyxdf
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from neuroweft.io.readers.formats import read
from neuroweft.tasks import finish

QUIET = {"verbose": "error"}


def cut(raw, samples, first, last):
    return [raw.get_data(start=at + first, stop=at + last) for at in samples]


def test_imagery_agrees_with_mne(recordings):
    trials = nw.load(recordings / "imagery", event_kinds=(), window=(0.5, 3.5))
    expected, labels = [], []
    for path in sorted((recordings / "imagery").glob("*.edf")):
        raw = mne.io.read_raw_edf(path, **QUIET)
        expected += cut(raw, np.round(raw.annotations.onset * 160).astype(int), 80, 560)
        labels += list(raw.annotations.description)
    assert_allclose(trials.data, expected, atol=1e-12)
    assert list(trials.table["event"]) == labels


def test_ssvep_sessions_bring_their_event_files(recordings):
    trials = nw.load(recordings / "ssvep", window=(2, 4))
    expected, labels = [], []
    for path in sorted((recordings / "ssvep").glob("*_raw.fif")):
        events = mne.read_events(str(path).replace("_raw", "-eve"), **QUIET)
        expected += cut(mne.io.read_raw_fif(path, **QUIET), events[:, 0], 512, 1024)
        labels += list(events[:, 2])
    assert_allclose(trials.data, expected)
    assert (list(trials.table["event"]), len(labels)) == (labels, 64)


def test_gdf_cues_in_volts(recordings):
    raw = mne.io.read_raw_gdf(recordings / "formats/gdf/sample.gdf", **QUIET)
    events, _ = mne.events_from_annotations(raw, {"769": 769, "770": 770}, **QUIET)
    trials = nw.load(recordings / "formats/gdf", window=(0, 2))
    # MNE does not know the header's “µV”, and leaves the samples in it.
    assert_allclose(trials.data * 1e6, cut(raw, events[:, 0], 0, 512))
    assert (list(trials.table["event"]), len(events)) == (list(events[:, 2]), 40)


def test_xdf_markers_find_their_samples_on_both_sides_of_a_clock_reset(recordings):
    path = recordings / "formats/xdf/clock_resets.xdf"
    markers, eeg = pyxdf.load_xdf(path)[0]
    trials = nw.load(path, window=(0, 0.2))
    nearest = [np.abs(eeg["time_stamps"] - at).argmin() for at in markers["time_stamps"]]
    assert_array_equal(trials.data[:, :, 0], eeg["time_series"][nearest])
    assert list(trials.table["event"]) == [text for (text,) in markers["time_series"]]


def test_the_smallest_xdf(recordings):
    contents = finish(read(recordings / "formats/xdf/minimal.xdf"))
    assert_array_equal(contents.sources["SendDataC"].read(0, 2).T, [[192, 255, 238], [12, 22, 32]])
    assert list(contents.tables[0].frame["event"][1:3]) == ["Hello", "World"]


def test_blackrock_agrees_with_mne_across_its_pause(recordings):
    path = recordings / "formats/blackrock/test_BRSMPGRP_raw.ns3"
    theirs, ours = mne.io.read_raw_nsx(path, **QUIET).get_data(), nw.load(path.parent).data[0]
    recorded = np.r_[:100, 150:300]
    assert_allclose(ours[:, recorded] / 1000, theirs[:, recorded], rtol=1e-5)
    assert np.isnan(ours[:, 100:150]).all()


def test_neuralynx_agrees_with_its_records(recordings):
    folder = recordings / "formats/neuralynx"
    form = [("time", "<u8"), ("other", "<u4", 2), ("count", "<u4"), ("samples", "<i2", 512)]
    expected = []
    for name in "LAHC1.ncs", "LAHC2.ncs":
        records = np.fromfile(folder / name, form, offset=16384)
        expected.append(np.concatenate([r["samples"][: r["count"]] for r in records]))
    trials = nw.load(folder / "Events.nev", cut="whole")
    assert_allclose(trials.data[0], np.array(expected) * -0.30517578125, rtol=1e-6)  # inverted


def test_neuroexplorer_agrees_with_its_bytes(recordings):
    path = recordings / "formats/nex/test.nex"
    content, contents = path.read_bytes(), finish(read(path))
    ticks = np.frombuffer(content, "<f8", 1, 264)[0]

    def body(entity, columns):
        offset, count = np.frombuffer(content, "<i4", 2, 544 + 208 * entity + 72)
        return np.frombuffer(content, "<i4", count * columns, offset).reshape(columns, -1)

    for entity, train in enumerate(contents.sources["units"].trains):
        assert_allclose(train, body(entity, 1)[0] / ticks)
    signal, (starts, firsts) = contents.sources["continuous1"], body(3, 2)
    assert_allclose(signal.invalid, [[starts[0] / ticks + firsts[1] / 10, starts[1] / ticks]])
    trials = nw.load(path.parent, window=(0, 1), event_kinds=["interval1"])
    assert trials.data.shape == (2, 2, 100)


@pytest.mark.parametrize(
    "name", ["c3d-variants/pc_int.c3d", "c3d-variants/FP1.C3D", "pyomeca/markers_analogs.c3d"]
)
def test_c3d_agrees_with_ezc3d(recordings, name):
    theirs = ezc3d.c3d(str(path := recordings / "formats" / name))
    trials = nw.load(path, cut="whole")
    assert_allclose(trials.data, theirs["data"]["analogs"], rtol=1e-6)
    numbers = np.ravel(theirs["parameters"]["FORCE_PLATFORM"]["CHANNEL"]["value"])
    forces = np.flatnonzero(trials.channel_table["type"] == "force") + 1
    assert set(numbers) <= set(forces)


def test_c3d_header_events(recordings):
    path = recordings / "formats/c3d-variants/pc_int.c3d"
    trials = nw.load(path, event_kinds=(), window=(0, 0.02))
    assert trials.table["event"][0] == "RHS"
    assert_allclose(trials.data[0], ezc3d.c3d(str(path))["data"]["analogs"][0, :, 76:80])
