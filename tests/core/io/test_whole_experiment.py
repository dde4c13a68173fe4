"""Channel tables, behaviour and origins, from the file to the trials."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from tests import format_samples as samples
from tests.format_samples import CHANNELS, LABELS, ONSETS, TRIALS, written

AREAS = ["V1", "M1", "V1"]
X = np.random.default_rng(0).normal(size=(8, 50))


@pytest.mark.parametrize("name", ["continuous.csv", "cells.mat", "rois.nwb", "eeg.edf", "phy"])
def test_trials_know_where_they_were_cut(name, tmp_path):
    path, choices, _ = written(name, tmp_path)
    origins = nw.load(path, **choices, trials="2-4").origins
    assert list(origins["source"]) == [name] * 3
    assert_allclose(origins[["start", "stop"]], ONSETS[1:4, None] + [0, 0.5])


def test_what_lies_beside_an_array_follows_each_step(tmp_path):
    beside = {"area": AREAS, "xy": [[1, 2], [3, 4], [5, 6]], "x": X, "y": -X.T, "fs": 100}
    np.savez(tmp_path / "a.npz", data=TRIALS, side=LABELS, channels=CHANNELS, **beside)
    steps = {"window": (0.1, 0.4), "bin_width": 0.05, "channels": ("Pz", "Oz"), "trials": "3-8"}
    trials = nw.load(tmp_path / "a.npz", **steps)
    expected = {"xy 1": [3, 5], "xy 2": [4, 6], "area": ["M1", "V1"]}
    assert trials.channel_table.to_dict("list") == expected
    means = X[2:, 10:40].reshape(6, 6, 5).mean(axis=2)
    assert_allclose([trials.behaviour["x"], -trials.behaviour["y"]], [means, means])
    assert trials.origins[["start", "stop"]].isna().all(axis=None)


def test_a_label_is_no_channel_column_for_being_as_long(tmp_path):
    np.savez(tmp_path / "a.npz", data=TRIALS[:3], side=LABELS[:3], area=AREAS, mean=X[:3])
    trials = nw.load(tmp_path / "a.npz")
    assert (list(trials.channel_table), trials.behaviour) == (["area"], {})


def test_files_are_joined_by_channel_name(tmp_path):
    np.savez(tmp_path / "a.npz", data=TRIALS, channels=CHANNELS, depth=[1, 2, 3], x=X)
    np.savez(tmp_path / "b.npz", data=TRIALS[:5], channels=["Oz", "Fz", "Cz"], depth=[3, 4, 9])
    trials = nw.load(tmp_path)
    assert_array_equal(trials.channel_table["depth"], [np.nan, 2, 3, 4])
    assert_array_equal(trials.behaviour["x"], np.vstack([X, np.full((5, 50), np.nan)]))
    assert list(trials.origins["source"]) == ["a.npz"] * 8 + ["b.npz"] * 5


def test_pseudo_trials_have_no_one_origin_or_behaviour(tmp_path):
    for name in "ab":
        np.savez(tmp_path / name, data=TRIALS, side=LABELS, area=AREAS, x=X)
    trials = nw.load(tmp_path, combine="channels")
    expected = {"area": AREAS * 2, "source": ["a.npz"] * 3 + ["b.npz"] * 3}
    assert trials.channel_table.to_dict("list") == expected
    assert trials.origins.isna().all(axis=None)
    assert not trials.behaviour


@pytest.mark.parametrize("layout", ["long", "wide", "spikes"])
def test_a_column_that_follows_the_channel_describes_it(layout, tmp_path):
    build, _, choices = samples.TABLES[layout]
    table = build()
    codes = table["unit" if layout == "spikes" else "channel"].factorize()[0]
    table.insert(2, "area", np.array(AREAS)[codes])
    table.to_csv(tmp_path / "a.csv", index=False)
    assert nw.load(tmp_path / "a.csv", **choices).channel_table.to_dict("list") == {"area": AREAS}


def test_phy_clusters_are_matched_by_number(tmp_path):
    path, choices, _ = written("phy", tmp_path)
    info = pd.DataFrame({"cluster_id": [9, 7, 2, 5], "depth": [90, 70, 20, 50], "KSLabel": "mua"})
    info.to_csv(path / "cluster_info.tsv", sep="\t", index=False)
    table = nw.load(path, **choices, preset="spikes").channel_table
    assert table[["depth", "quality"]].to_numpy().tolist() == [[20, "good"], [90, "unsorted"]]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("The file was unpickled.",)


@pytest.mark.parametrize("protocol", [3, 4])
@pytest.mark.parametrize("form", [list, np.array, np.float32, lambda pair: list(np.array(pair))])
def test_suite2p_positions_are_found_without_unpickling(form, protocol, tmp_path):
    path, choices, _ = written("suite2p", tmp_path)
    middles = [[10, 300], [21, 7], [0, 45]]
    cells = [{"ypix": np.arange(4), "med": form(m), "npix": 4, "trap": Trap()} for m in middles]
    (path / "stat.npy").write_bytes(b"header\n" + pickle.dumps(np.array(cells), protocol))
    assert_array_equal(nw.load(path, **choices).channel_table[["y", "x"]], middles)


def test_eeglab_keeps_its_own_names_for_positions(tmp_path):
    raw = samples.raw_eeg().set_montage("biosemi64")
    raw.export(tmp_path / "a.set", verbose="error")
    heights = nw.load(tmp_path / "a.set").channel_table["Z"].to_numpy()
    expected = np.array([channel["loc"][2] for channel in raw.info["chs"]])
    assert_allclose(heights / heights[0], expected / expected[0])


def test_nwb_behaviour_is_put_on_the_bins(tmp_path):
    from pynwb import TimeSeries

    fast, slow = np.arange(7200) / 1000 + 0.0005, np.arange(0, 10, 0.25)

    def fill(file):
        group = file.create_electrode_group("g", "g", "g", file.create_device("d"))
        for area in "CA1", "DG":
            file.add_electrode(group=group, location=area, x=float(len(area)))
        for train, sites in zip(samples.TRAINS, [[1, 0], [0], [1]], strict=True):
            file.add_unit(spike_times=train / 1000, electrodes=sites)
        module = file.create_processing_module("behavior", "what was done")
        module.add(TimeSeries(name="hand", data=np.c_[fast, -fast], unit="m", timestamps=fast))
        module.add(TimeSeries(name="pupil", data=2 * slow, unit="mm", rate=4.0))

    samples.write_nwb(tmp_path / "a.nwb", fill)
    trials = nw.load(tmp_path / "a.nwb", bin_width=0.1)
    assert trials.channel_table.to_dict("list")["location"] == ["DG", "CA1", "DG"]
    assert list(trials.channel_table["x"]) == [2, 3, 2]
    centres = ONSETS[:, None] + trials.times
    assert_allclose(trials.behaviour["hand 2"], np.where(centres < 7.2, -centres, np.nan))
    assert_allclose(trials.behaviour["pupil"], 2 * centres, atol=0.101)
    cycles = nw.load(tmp_path / "a.nwb", cut="cycles", phases="start_time", points=4)
    assert cycles.cyclic
    assert_allclose(cycles.behaviour["hand 1"][0], [1.125, 1.375, 1.625, 1.875])
