from itertools import permutations

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import neuroweft as nw
from neuroweft.io.readers import hdf5
from neuroweft.io.settings import ImportSettings
from neuroweft.loading import load_task
from neuroweft.recipe import Recipe
from neuroweft.tasks import finish
from tests.format_samples import CHANNELS, LABELS, SAMPLES, TRIALS, cells, written


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_axes_in_any_order_are_told_from_the_vectors_beside_them(tmp_path, order):
    vectors = {"side": LABELS, "muscles": CHANNELS, "time_ms": np.arange(50) * 10}
    savemat(tmp_path / "a.mat", {"x": TRIALS.transpose(order), **vectors})
    trials = nw.load(tmp_path / "a.mat")
    assert_array_equal(trials.data, TRIALS)
    assert_allclose(trials.times, np.arange(50) / 100)
    assert (trials.channels, list(trials.table["side"])) == (CHANNELS, LABELS)


def test_axes_as_given_and_a_fourth_for_the_condition(tmp_path):
    np.save(tmp_path / "a.npy", TRIALS.reshape(2, 4, 3, 50).T)
    trials = nw.load(tmp_path / "a.npy", axes=("time", "channel", "trial", "condition"))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["condition"]) == [1] * 4 + [2] * 4


@pytest.mark.parametrize("shape", [(6, 6, 6), (6, 1, 9), (6, 4, 1), (1, 4, 9), (6, 30, 4)])
def test_an_npz_opens_as_it_is(tmp_path, shape):
    data = np.random.default_rng(0).normal(size=shape)
    np.savez(
        tmp_path / "a.npz",
        data=data,
        cell_type=np.arange(shape[0]) % 2,
        time=np.arange(shape[2]) / 50,
    )
    trials = nw.load(tmp_path / "a.npz")
    assert_array_equal(trials.data, data)
    assert shape[0] == 1 or list(trials.table) == ["cell_type"]


@pytest.mark.parametrize(
    ("arrays", "choices", "cause"),
    [
        ({"data": TRIALS, "side": LABELS[:7]}, {}, "“side” has 7 values, but there are 8 trials"),
        ({"data": TRIALS, "side": [1, 2]}, {"labels": "side"}, "“side” has 2 values"),
        ({"data": np.zeros((0, 3, 4))}, {}, "nothing that can be the recording"),
        ({"data": np.ones((2,) * 5)}, {}, "“axis 5” of “data”"),
        ({"data": TRIALS * 1j}, {}, "complex"),
        ({"data": cells([TRIALS])}, {}, "Python objects"),
        ({"data": TRIALS + np.inf}, {}, "infinite"),
        ({"data": TRIALS}, {"variable": "x"}, "no data named “x”"),
        ({"data": TRIALS}, {"bin_width": 0.1}, "sampling_rate"),
        ({"data": TRIALS}, {"sampling_rate": 100, "bin_width": 0.001}, "at least one"),
        ({"data": TRIALS}, {"sampling_rate": 100, "window": (100, 300)}, "holds no sample"),
        ({"data": TRIALS}, {"window": (1, 0)}, "must end after"),
        ({"data": TRIALS}, {"axes": ("trial", "time")}, "do not fit"),
        ({"data": TRIALS}, {"channels": ["Fz"]}, "no channel “Fz”"),
        ({"data": TRIALS}, {"trials": "3-99"}, "from 1 to 8"),
        ({"data": TRIALS}, {"events": "go"}, "“events” does not apply"),
        ({"data": TRIALS}, {"cut": "pieces"}, "already comes in trials"),
        ({"data": TRIALS}, {"binwidth": 1}, "no setting “binwidth”"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, arrays, choices, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(nw.InputError, match=cause):
        nw.load(tmp_path / "a.npz", **choices)


@pytest.mark.parametrize(
    ("step", "start", "unit"), [(0.5, 0, "auto"), (0.01, -1, "auto"), (10, -100, "ms")]
)
def test_the_unit_of_times_is_told_from_their_size_or_given(tmp_path, step, start, unit):
    times = start + step * np.arange(50)
    np.savez(tmp_path / "a.npz", data=TRIALS, times=times)
    seconds = times / (1000 if unit == "ms" else 1)
    assert_allclose(nw.load(tmp_path / "a.npz", time_unit=unit).times, seconds)


def test_channels_trials_classes_and_window_are_chosen(tmp_path):
    path, _, _ = written("arrays.npz", tmp_path)
    choices = {"trials": "1-4, 7", "keep_column": "label", "keep_values": ["right"]}
    trials = nw.load(path, channels=["Cz", "Oz"], window=(0.1, 0.3), **choices)
    assert_array_equal(trials.data, TRIALS[[1, 2, 6]][:, [0, 2], 10:30])


@pytest.mark.parametrize(("unequal", "n_bins"), [("pad", 50), ("crop", 43), ("resample", 100)])
def test_unequal_lengths(tmp_path, unequal, n_bins):
    ramps = [np.tile((np.arange(n) + 0.5) / n, (3, 1)).T for n in range(43, 51)]
    savemat(tmp_path / "a.mat", {"trials": cells(ramps)})
    trials = nw.load(tmp_path / "a.mat", unequal=unequal)
    assert trials.data.shape == (8, 3, n_bins)
    if unequal == "resample":
        assert_allclose(trials.data[:, 0], np.tile(trials.times / 100, (8, 1)), atol=0.01)
    else:
        assert_array_equal(trials.data[0, :, :43], ramps[0].T)
        assert np.isnan(trials.data[0, :, 43:]).all()


def test_fieldtrip_trials_keep_their_own_time_zero(tmp_path):
    times = [np.arange(-2.0, 3)[None] / 10, np.arange(-1.0, 3)[None] / 10]
    fields = {"trial": cells([np.vstack([t, t]) for t in times]), "time": cells(times)}
    savemat(tmp_path / "a.mat", {"data": fields | {"label": cells(["a", "b"])}})
    trials = nw.load(tmp_path / "a.mat")
    assert_allclose(trials.data[:, 0], [trials.times, [np.nan, *trials.times[1:]]], atol=1e-12)


def test_a_matlab_table_is_named_with_the_cure(tmp_path):
    path, _, _ = written("array-v73.mat", tmp_path)
    with h5py.File(path, "a") as file:
        file["results"] = np.zeros((1, 6), np.uint32)
        file["results"].attrs.update(MATLAB_class=b"table", MATLAB_object_decode=3)
    assert any("“results” is a MATLAB table" in note for note in nw.load(path).notes)
    with pytest.raises(nw.InputError, match="table2struct"):
        nw.load(path, variable="results")


def test_size_is_checked_before_allocating(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("data", (10**5,) * 3, "f4", chunks=(10, 10, 10))
    with pytest.raises(nw.InputError, match="limit of 500,000,000"):
        nw.load(tmp_path / "a.h5")
    path, choices, _ = written("spikes.csv", tmp_path)
    with pytest.raises(nw.InputError, match="wider bins"):
        nw.load(path, **choices | {"bin_width": 1e-12})


def test_only_the_trials_of_a_huge_signal_are_read(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        signal = file.create_dataset("data", (10**10, 3), "f4", chunks=(1000, 3))
        signal[9 * 10**9 : 9 * 10**9 + 50] = TRIALS[0].T
        file["onsets"], file["fs"] = [5e6, 9e6], 1000
    trials = nw.load(tmp_path / "a.h5", window=(0, 0.05))
    assert_array_equal(trials.data[1], TRIALS[0])


def test_a_long_matlab_signal_stays_on_disk(tmp_path, monkeypatch):
    import hdf5storage

    monkeypatch.setattr(hdf5, "_LAZY_VALUES", 10)
    for name, matrix in ("rows.mat", TRIALS[0]), ("columns.mat", TRIALS[0].T):
        hdf5storage.savemat(str(tmp_path / name), {"x": matrix}, store_python_metadata=False)
        assert_array_equal(nw.load(tmp_path / name).data[0], TRIALS[0])


@pytest.mark.parametrize(
    "name", [n for n in SAMPLES if n.endswith((".csv", "s.mat", "phy", "c3d"))]
)
def test_a_saved_recipe_repeats_the_import_on_another_file(tmp_path, name):
    imports = []
    for folder in tmp_path / "first", tmp_path / "second":
        folder.mkdir()
        path, choices, _ = written(name, folder)
        settings = ImportSettings(files=[path], **choices)
        if imports:
            (folder / "recipe.toml").write_text(Recipe(data=imports[0].settings).to_toml(), "utf-8")
            settings = Recipe.read(folder / "recipe.toml").data.changed(files=[path])
        imports.append(finish(load_task(settings)))
    first, second = (imported.trials for imported in imports)
    assert_array_equal(first.data, second.data)
    assert first.table.equals(second.table)
    assert imports[0].settings.kind != "auto"
