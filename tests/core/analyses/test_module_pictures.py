from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import welch

import neuroweft as nw
from neuroweft.analyses.shared import anatomy, spectra
from neuroweft.analyses.shared.by_class import Classes
from neuroweft.analyses.shared.describe import describe_model
from neuroweft.analyses.shared.scalp import scalp
from neuroweft.export.figures import render_figures
from neuroweft.export.sheets import figure_numbers
from neuroweft.figures.flat import flattened
from neuroweft.figures.spec import Image, Line, Points, Rule
from neuroweft.simulate import simulate

CAP = ["Fp1.", "FP2", "EEG F3-Ref", "F4", "Fc5.", "C3..", "Cz", "C4", "T3", "T8", "P3", "P4", "Oz"]


def described(trials, model, label=None, **others):
    return describe_model(model.fit(trials.data), trials, label, **others)


def blank(channels, **others):
    return nw.Trials(np.zeros((1, len(channels), 1)), channels=channels, **others)


def by_name(figure, tile):
    names = np.array(figure.x.names)
    bars = tile.layers
    return {n: y for each in bars for n, y in zip(names[each.x.astype(int)], each.y, strict=True)}


def test_neurons_are_sorted_by_module_and_keep_their_weights_and_areas():
    trials = simulate(shape=(40, 24, 12)).trials
    area = np.array(["V1", "M1", "CA3"] * 8)
    trials = trials.replace(channel_table={"recordingRegion": area})
    found = described(trials, model := nw.SpaceByTime(3, 2, n_starts=1), "direction")
    figure, weights = found.figures["spatial_modules"], model.spatial_modules_
    order = [trials.channels.index(name) for name in figure.x.names]
    assert (np.diff(weights.argmax(axis=0)[order]) >= 0).all()
    for tile, row in zip(figure.tiles, weights, strict=True):
        assert by_name(figure, tile) == dict(zip(trials.channels, row, strict=True))
        for bars in tile.layers:
            assert set(area[order][bars.x.astype(int)]) == {bars.name}


def test_each_dot_is_one_trials_coefficient_over_its_class():
    trials = simulate(shape=(40, 10, 12)).trials.replace(table={"odour": [*"abcde"] * 8})
    found = described(trials, nw.SpaceByTime(3, 2, n_starts=1), "odour")
    pairs, codes = found.arrays["coefficients"].reshape(40, 3, 2), trials.classes("odour")[0]
    bars, dots = found.figures["coefficients"].tiles[1].layers
    assert_allclose(dots.y, pairs[dots.trials - 1, 1].mean(axis=1))
    assert_array_equal(dots.x.round(), codes[dots.trials - 1])
    assert_allclose(bars.y, [pairs[codes == code, 1].mean() for code in range(len(bars.x))])
    _, dots = found.figures["coefficients/3"].tiles[1].layers
    assert_allclose(dots.y, pairs[dots.trials - 1, 2, 1])


def test_a_modules_trial_is_shown_with_the_models_reconstruction():
    trials = simulate("emg", shape=(20, 8, 12)).trials
    found = described(trials, model := nw.SpatialNMF(3, n_starts=1))
    figure = found.figures["rebuilt/2"]
    trial, channel = int(figure.title.split()[-1]) - 1, model.spatial_modules_[1].argmax()
    data, rebuilt = figure.tiles[0].layers
    assert figure.tiles[0].name == trials.channels[channel]
    assert_allclose(data.y, trials.data[trial, channel])
    courses = found.arrays["coefficients"][trial].reshape(3, 12)
    assert_allclose(rebuilt.y, model.spatial_modules_[:, channel] @ courses, rtol=1e-6)


def test_modules_under_the_mark_are_marked_and_never_rounded_up_to_it():
    trials, matches = simulate(shape=(20, 8, 12)).trials, np.array([0.95, 0.7999])
    model = nw.SpaceByTime(2, 2, n_starts=1)
    found = described(trials, model, reliability={"n_spatial": matches, "n_temporal": matches})
    assert [tile.note for tile in found.figures["spatial_modules"].tiles] == ["0.95", "0.79*"]
    assert found.figures["temporal_modules"].layers[1].name == "T2 (0.79*)"


@pytest.mark.parametrize(
    ("label", "values", "angles"),
    [
        ("stimDir", [0, 90, 180, 270], [[0, 90, 180, 270]]),
        ("x", np.arange(1, 9) * 45, [[45, 90, 135, 180, 225, 270, 315, 0]]),
        ("theta", np.arange(4) * np.pi / 2, [[0, 90, 180, 270]]),
        ("Orientation", [0, 45, 90, 135], [[0, 45, 90, 135], [180, 225, 270, 315]]),
        ("delay", [0, 90, 180, 270], None),
        ("direction", [1, 2, 3, 4, 5, 6, 7, 8], None),
        ("direction", [1, 2, 3, 4, 5, 6], None),
        ("angle", [0, 10, 20, 30], None),
    ],
)
def test_only_angles_that_go_round_get_polar_plots(label, values, angles):
    trials = nw.Trials(np.ones((2 * len(values), 1, 1)), table={label: np.tile(values, 2)})
    found = Classes.of(trials, label).angles
    assert found is None if angles is None else np.allclose(found, angles)


def test_cells_are_drawn_in_their_places_and_tuning_points_the_right_way():
    rng = np.random.default_rng(0)
    places, angle = rng.uniform(0, 500, (20, 2)), np.tile(np.arange(8) * 45, 3)
    gain = np.exp(2 * np.cos(np.radians(angle - 90)))
    data = np.einsum("n,c,t->nct", gain, rng.random(20), np.hanning(9))
    table = {"centroid_0": places[:, 0], "centroid_1": places[:, 1]}
    trials = nw.Trials(data, table={"angle": angle}, channel_table=table, kind="calcium")
    found = described(trials, model := nw.SpaceByTime(1, 1, n_starts=1), "angle")
    discs = found.figures["spatial_modules"].tiles[0].layers[-1]
    assert_array_equal(np.transpose([discs.x, discs.y]), places)
    assert_array_equal(discs.weights, model.spatial_modules_[0])
    cross, _, curve, *_ = flattened(found.figures["coefficients"], 20, 20).figure.layers
    x, y = curve.x - cross.x[3], curve.y - cross.y[0]
    far = np.hypot(x, y).argmax()
    assert np.degrees(np.arctan2(y[far], x[far])) == pytest.approx(90)


def test_columns_are_found_by_general_words():
    values, names = np.arange(6.0), list("abcdef")
    trials = blank(
        names, channel_table={"peak 1": values, "peak 2": values, "quality": [*"ab"] * 3}
    )
    assert anatomy.places(trials) is anatomy.areas(trials) is anatomy.depths(trials) is None
    trials = blank(names, channel_table={"posY": -values, "posX": values, "Depth (um)": values})
    assert anatomy.places(trials)[0] == ("posX", "posY")
    assert anatomy.depths(trials)[0] == "Depth (um)"


def test_neurons_stand_at_their_depths():
    trials = simulate(shape=(20, 8, 12)).trials
    depth = np.array([900, 20, np.nan, 40, 700, 60, 500, 80])
    found = described(trials.replace(channel_table={"depth": depth}), model := nw.SpatialNMF(2))
    (bars,), known = found.figures["spatial_modules"].tiles[1].layers, ~np.isnan(depth)
    assert_array_equal([bars.x, bars.y], [depth[known], model.spatial_modules_[1, known]])


def test_a_scalp_map_peaks_over_its_electrode():
    head = scalp(blank([*CAP, "EOG"], kind="eeg"))
    places = dict(zip(CAP, head.places, strict=False))
    assert not head.known[-1] and head.known[:-1].all()
    assert_allclose(places["Cz"], 0, atol=0.05)
    assert places["T3"][0] < places["C3.."][0] < 0 < places["C4"][0]
    assert places["Oz"][1] < places["P3"][1] < 0 < places["Fc5."][1] < places["Fp1."][1]
    image = head.map(np.eye(14)[CAP.index("P3")])[0]
    row, column = np.unravel_index(np.nanargmax(image.values), image.values.shape)
    assert_allclose([image.x[column], image.y[row]], places["P3"], atol=0.08)
    assert scalp(blank(list("123456"), kind="eeg")) is None


@pytest.mark.parametrize("system", ["x to the right", "x to the nose", "polar"])
def test_the_files_own_positions_agree_with_the_standard_ones(system):
    standard = scalp(blank(CAP, kind="eeg")).places * 0.9
    radius, angle = np.hypot(*standard.T), np.arctan2(*standard.T)
    out, z = 85 * np.sin(radius * np.pi / 2), 85 * np.cos(radius * np.pi / 2)
    right, nose = out * np.sin(angle), out * np.cos(angle)
    table = {
        "x to the right": {"x": right, "y": nose, "z": z},
        "x to the nose": {"X": nose, "Y": -right, "Z": z},
        "polar": {"theta": np.degrees(angle), "radius": radius / 2},
    }[system]
    assert_allclose(scalp(blank(CAP, kind="eeg", channel_table=table)).places, standard, atol=1e-9)


@pytest.mark.parametrize("locked", [True, False])
def test_eeg_shows_a_time_course_if_it_is_locked_to_the_event_and_else_a_spectrum(locked):
    rng, times = np.random.default_rng(0), np.arange(200) / 100
    waves = np.sin(2 * np.pi * (11 * times + rng.random((30, 1, 1)) * (not locked)))
    data = 1e-6 * (waves * rng.normal(size=(13, 1)) + 0.1 * rng.normal(size=(30, 13, 200)))
    trials = nw.Trials(data, times, CAP, kind="eeg", unit="V")
    maps, beside = described(trials, nw.PCA(2)).pages[0].figures
    assert isinstance(maps.tiles[0].layers[0], Image)
    line = beside.tiles[0].layers[-1]
    assert_array_equal(line.x, times) if locked else assert_allclose(line.x[line.y.argmax()], 11)
    assert b"<image" in render_figures((maps, beside), "svg", dpi=50)


def test_spectra_are_welchs():
    data = np.random.default_rng(0).normal(size=(4, 2, 256))
    trials = nw.Trials(data, np.arange(256) / 64, kind="eeg")
    frequencies, (found,) = spectra.amplitude_spectra(trials, data, Classes.of(trials, None))
    expected, power = welch(data, 64, nperseg=64)
    assert_allclose(frequencies, expected[1:])
    assert_allclose(found[:, :-1] ** 2, power.mean(axis=0)[:, 1:-1])


def test_a_cycle_is_drawn_and_exported_in_true_percentages():
    times = np.arange(100) + 0.5
    burst = np.exp(-0.5 * ((times - 75) / 3) ** 2)  # halfway through the second phase
    data = np.ones((4, 3, 1)) * burst
    phases = ("Heel strike", 0), ("Toe-off", 64)
    trials = nw.Trials(data, times, kind="emg", time_unit="% of cycle", phases=phases)[1:]
    found = described(trials, nw.SpaceByTime(1, 1, n_starts=1))
    table = found.tables["temporal_modules"]
    assert table["time (% of cycle)"][table["T1"].argmax()] == pytest.approx(82, abs=0.5)
    _, _, x, y = figure_numbers(found.figures["temporal_modules"]).tables["series"].values()
    assert x[y.argmax()] == pytest.approx(82, abs=0.5)
    image, rule = flattened(found.figures["trials/1"], 30, 20).figure.layers
    assert image.x[image.values[0].argmax()] == pytest.approx(82, abs=1)
    assert replace(rule, name="") == Rule(64, axis="x")
    with pytest.raises(nw.InputError, match="rising"):
        trials.replace(phases=phases[::-1])


def test_a_code_that_reverses_shows_below_chance():
    side = np.arange(40) % 2
    data = np.random.default_rng(0).normal(size=(40, 3, 2))
    data[:, 0] += 4 * np.outer(side - 0.5, [1, -1])
    matrix = nw.decode_across_time(nw.Trials(data), side, width=1, model=None, permutations=0)
    (image,) = matrix.findings().figures["matrix"].layers
    assert image.limits[0] <= image.values[0, 1] < 15
    assert np.mean(image.limits) == pytest.approx(50)


def test_each_cell_map_has_a_frame_that_holds_its_discs():
    trials = simulate("calcium", shape=(20, 60, 12)).trials
    x, y = np.random.default_rng(0).uniform(0, 512, (2, 60))
    trials = trials.replace(channel_table={"x": x, "y": y})
    figure = described(trials, nw.SpaceByTime(1, 2, n_starts=1)).figures["spatial_modules"]
    layers = flattened(figure, 30, 20).figure.layers
    (frame,) = (each for each in layers if isinstance(each, Line))
    discs = [each for each in layers if isinstance(each, Points)]
    assert discs
    for each in discs:
        for centres, sides in (each.x, frame.x), (each.y, frame.y):
            assert (centres - each.size / 2 >= np.nanmin(sides)).all()
            assert (centres + each.size / 2 <= np.nanmax(sides)).all()


def test_a_modules_pairings_are_drawn_on_one_scale():
    trials = simulate(shape=(40, 12, 12)).trials
    found = described(trials, nw.SpaceByTime(2, 3, n_starts=1), "direction")
    frames = next(page.frames for page in found.pages if page.frames)
    figure = next(each for each in frames.figures[0] if each.tiles and each.x.names)
    assert len(tiles := flattened(figure, 30, 20).tiles) == 3
    assert len({tile.scale for tile in tiles}) == 1


def test_areas_and_classes_side_by_side_differ_in_colour():
    trials = simulate(shape=(42, 12, 12)).trials.replace(
        table={"cue": np.arange(42) % 3}, channel_table={"area": ["V1", "M1", "CA3"] * 4}
    )
    figures = described(trials, nw.SpaceByTime(2, 2, n_starts=1), "cue").figures
    areas, classes = (
        {layer.colour for layer in figures[id].all_layers}
        for id in ("spatial_modules", "coefficients")
    )
    assert len(areas) == len(classes) == 3 and not areas & classes


def test_trials_of_one_bin_are_shown_by_class_and_not_over_time():
    data = np.random.default_rng(0).poisson(3, (30, 8, 1))
    trials = nw.Trials(data, table={"cue": ["a", "b"] * 15})
    found = described(trials, nw.SpaceByTime(2, 1, n_starts=1), "cue")
    assert found.figures["coefficients"].x.names == ("a", "b")
