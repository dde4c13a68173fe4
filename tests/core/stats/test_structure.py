"""The design is read from structure, whatever the names and the order of the rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroweft as nw
from neuroweft.stats.columns import suggest_label
from neuroweft.stats.significance import holm
from tests import null_designs as made
from tests.decoding_data import PLAIN, noise, planted, subjects

TESTED = PLAIN | {"permutations": 39}


def rng(seed=0):
    return np.random.default_rng(seed)


def topics(design, kind):
    return [(each.topic, each.column) for each in design.caveats if each.kind == kind]


def sides(design, values):
    """For each fold, the values that are both trained and tested on."""
    return [set(values[fold.train]) & set(values[fold.test]) for fold in design.folds]


@given(st.integers(0, 99), st.sampled_from(["x7", "Versuchsperson", "cage"]), st.integers(2, 4))
def test_a_column_that_gives_the_label_away_is_held_out_whatever_its_name(seed, name, n_classes):
    unit = rng(seed).permutation(np.repeat(np.arange(6 * n_classes), rng(seed).integers(3, 9)))
    trials = noise((len(unit), 2, 1), seed=seed, label=unit % n_classes, **{name: 7 * unit})
    design = nw.check_design(trials, "label")
    assert design.group == name
    assert not any(sides(design, unit))
    for labels in design.permuted(10)[0]:
        assert len(set(zip(unit, labels, strict=True))) == 6 * n_classes


def test_a_column_can_be_marked_as_part_of_the_stimulus():
    angle = rng().permutation(80) % 4
    trials = planted(label=angle % 2, angle=angle)
    assert nw.decode(trials, "label", **TESTED).p_value == 1 / 40  # it leaves no trace
    trials.data[:] += made.offsets(rng(), angle)[:, :5, None]
    assert nw.decode(trials, "label", **TESTED).p_value is None
    marked = nw.decode(trials, "label", stimulus="angle", **TESTED)
    assert (marked.design.group, marked.p_value) == (None, 1 / 40)
    (override,) = marked.design.caveats
    assert (override.kind, override.column) == ("override", "angle")
    assert override.headline in marked.sentence
    with pytest.raises(nw.InputError, match="no column “angel”"):
        nw.check_design(trials, "label", stimulus="angel")


def test_columns_from_which_the_label_follows_are_not_held_out():
    shape, place, contrast = (rng(seed).permutation(120) % 4 for seed in range(3))
    combined = noise((120, 2, 1), label=shape, place=place, both=4 * shape + place)
    assert nw.check_design(combined, "label").group is None
    assert (
        nw.check_design(noise((120, 2, 1), label=contrast > 0, c=contrast), "label").group is None
    )


def test_files_are_held_out_if_their_shares_differ_and_always_permuted_within():
    file = np.arange(240) // 40
    for spread, group in (0, None), (0.7, "take"):
        label = rng().random(240) < 0.5 + spread * (file % 2 - 0.5)
        design = nw.check_design(noise((240, 2, 1), label=label, take=file), "label")
        assert design.group == group
        for row in design.permuted(5)[0]:
            assert np.array_equal(np.bincount(file, row), np.bincount(file, label))


def test_overriding_a_precaution_is_said_in_the_headline():
    result = nw.decode(subjects(), "label", group=None, **TESTED)
    (override,) = [each for each in result.findings().caveats if each.kind == "override"]
    assert override.column == "subject"
    assert override.headline in result.sentence
    assert result.p_value == 1 / 40


def test_holding_out_less_than_the_design_needs_is_an_override_too():
    trials = subjects()
    trials = trials.replace(table=trials.table.assign(half=np.arange(120) % 5))
    assert topics(nw.check_design(trials, "label", group="half"), "override") == [
        ("groups", "subject")
    ]
    assert topics(nw.check_design(trials, "label", group="subject"), "override") == []


def test_trials_can_be_declared_interleaved():
    trials, _ = made.three_long_blocks(rng(), 0)
    result = nw.decode(trials, "y", order=None, **TESTED)
    assert result.p_value is not None
    assert topics(result.design, "override") == [("order", None)]


def test_a_file_that_was_merely_sorted_keeps_its_p():
    for seed in range(10):
        trials = planted((90, 6, 4), 3, seed, label=np.arange(90) // 30)
        assert nw.decode(trials, "label", **TESTED).p_value == 1 / 40


@pytest.mark.parametrize("column", ["trial", "onset", "k"])
def test_a_counter_or_clock_restores_the_order_of_shuffled_rows(column):
    trials, _ = made.three_long_blocks(rng(), 0)
    values = np.arange(150) if column != "onset" else rng().uniform(2, 3, 150).cumsum()
    trials = made.mixed(rng(), trials.replace(table=trials.table.assign(**{column: values})))
    design = nw.check_design(trials, "y")
    assert np.array_equal(trials.column(column)[design.used], values)
    assert design.nulls == ()


@pytest.mark.parametrize(
    "form", ["trial_{}", "2024-03-01 10:{:02}:{:02}", "01.03.2024 10:{:02}:{:02}"]
)
def test_so_does_one_that_is_text_and_has_a_few_holes(form):
    trials, _ = made.three_long_blocks(rng(), 0)
    texts = [form.format(*([n] if "trial" in form else divmod(5 * n, 60))) for n in range(147)]
    trials = trials.replace(table=trials.table.assign(when=[*texts, None, None, None]))
    order = rng().permutation(150)
    assert np.array_equal(order[nw.check_design(trials.take(order), "y").used][:147], range(147))


@pytest.mark.parametrize("name", ["subject", "ID"])
def test_a_number_per_person_is_a_quantity(name):
    who = np.arange(180) // 6
    age = rng().uniform(20, 80, 30).round(0 if name == "subject" else 1)[who]
    design = nw.check_design(noise((180, 2, 1), label=age, **{name: who}), "label")
    assert (design.classes, design.group, len(design.used)) == ((), name, 180)


def test_a_confound_that_is_measured_once_per_person_leaves_a_test():
    trials, _ = made.older_patients(rng(), 1)
    assert nw.decode(trials, "y", confounds="age", **TESTED).p_value <= 0.05


def test_a_session_that_is_the_condition_is_named_in_the_headline():
    sitting = np.arange(160) // 10
    trials = planted((160, 4, 2), label=sitting % 2, mouse=sitting // 2, session=sitting % 2)
    (limit,) = [each for each in nw.check_design(trials, "label").caveats if each.headline]
    assert (limit.kind, limit.column) == ("limit", "session")


def test_mice_of_many_litters_can_still_be_tested():
    mouse = np.arange(144) // 6
    genotype = (rng().random(24) < 0.5)[mouse]
    trials = planted((144, 4, 2), label=genotype, mouse=mouse, litter=mouse // 4)
    assert nw.decode(trials, "label", **TESTED).p_value <= 0.05


def test_a_measurement_is_not_taken_for_the_order():
    speed = rng().normal(size=200)
    trials = noise((200, 4, 2), label=speed > 0, speed=speed)
    trials.data[:] += speed[:, None, None]
    assert nw.decode(trials, "label", **TESTED).p_value == 1 / 40
    with pytest.raises(nw.InputError, match="cannot give the order"):
        nw.check_design(
            trials.replace(table={"label": speed > 0, "a": speed > 1}), "label", order="a"
        )


@pytest.mark.parametrize(("name", "marked"), [("Animal ID", "auto"), ("wer", "wer")])
def test_class_names_are_permuted_per_whole_subject(name, marked):
    who, label = np.arange(160) // 20, rng().permutation(160) % 2
    design = nw.check_design(
        noise((160, 2, 1), label=label, **{name: who}), "label", subjects=marked
    )
    changed = (design.permuted(200)[0] != label).reshape(-1, 8, 20)
    assert len(changed) == 2**7 - 1
    assert (changed.all(axis=2) == changed.any(axis=2)).all()


def test_with_few_subjects_the_claim_covers_only_them():
    result = nw.decode(planted(mouse=np.arange(80) // 20), "label", **TESTED)
    assert result.p_value == 1 / 40
    assert topics(result.design, "limit") == [("groups", "mouse")]


def test_items_that_all_subjects_share_are_held_out_with_them():
    trials, _ = made.pictures_of_two_kinds(rng(), 0)
    design = nw.check_design(trials, "y")
    assert sorted(design.tested) == list(range(len(trials)))
    for name in "subject", "picture":
        assert not any(sides(design, trials.column(name).to_numpy()))


@given(st.integers(0, 99), st.sampled_from([1e-9, 1, 1e6]), st.sampled_from([0, 0.05]))
def test_copies_stay_in_one_fold(seed, unit, jitter):
    source = rng(seed).permutation(np.r_[0:60, 0:30, 0:10])
    trials = noise((60, 6, 5), seed=seed).take(source)
    trials = trials.replace(data=unit * rng(seed).normal(trials.data, jitter))
    assert not any(sides(nw.check_design(trials), source))


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("shuffle", [False, True])
def test_no_test_window_shares_a_sample_with_a_training_window(counts, shuffle):
    signal = rng().poisson(1, (8, 1020)) if counts else rng().normal(size=(8, 1020))
    starts = 10 * (rng().permutation(100) if shuffle else np.arange(100))
    data = np.array([signal[:, start : start + 30] for start in starts])
    design = nw.check_design(nw.Trials(data, table={"label": starts // 70 % 2}))
    for fold in design.folds:
        assert np.abs(starts[fold.train, None] - starts[fold.test]).min() >= 20
        assert len(fold.train) > 60


def test_sparse_trials_that_coincide_are_no_copies():
    trials = noise((600, 2, 10))
    design = nw.check_design(trials.replace(data=rng().poisson(0.05, trials.data.shape)))
    assert design.verdict == "passed"


def test_gaps_that_do_not_follow_the_label_are_left_alone():
    evened = 0
    for seed in range(30):
        trials = noise((60, 4, 8), seed=seed)
        trials.data[rng(seed + 100).random(trials.data.shape) < 0.2] = np.nan
        evened += nw.check_design(trials).gaps is not None
    assert evened <= 2


def test_classes_with_nothing_in_common_are_refused():
    trials = noise((40, 2, 4))
    trials.data[np.arange(40), trials.classes("label")[0]] = np.nan
    with pytest.raises(nw.InputError, match="no channel and time in common"):
        nw.decode(trials, **PLAIN)


@pytest.mark.parametrize("window", ["sliding", "growing"])
def test_padded_trials_fake_no_fall_in_a_curve(window):
    trials, lengths = planted((200, 5, 20)), rng(5).integers(6, 21, 200)
    trials.data[np.broadcast_to(np.arange(20) >= lengths[:, None, None], (200, 5, 20))] = np.nan
    curve = nw.decode_over_time(trials, width=1, window=window, **TESTED)
    assert np.array_equal(curve.n_trials, (lengths[:, None] > np.arange(len(curve.times))).sum(0))
    assert 60 < curve.n_trials[-1] < 100
    assert curve.accuracy[-1] > curve.accuracy[0] - 0.08
    assert curve.null.mean(axis=0) == pytest.approx(0.5, abs=0.05)
    assert np.array_equal(curve.findings().tables["curve"]["trials"], curve.n_trials)
    matrix = nw.decode_across_time(trials, width=1, **TESTED)
    assert matrix.accuracy.min() > curve.accuracy[0] - 0.12
    assert matrix.null.mean(axis=0) == pytest.approx(0.5, abs=0.06)


def test_a_confound_with_few_numbers_is_taken_as_categories():
    level = rng().integers(5, size=300)
    trials = noise((300, 4, 2), label=rng(1).random(300) < 0.1 + 0.8 * (level % 2), level=level)
    trials.data[:] += 3 * (level % 2)[:, None, None]
    result = nw.decode(trials, "label", confounds="level", **TESTED)
    assert result.accuracy < 0.58
    for row in result.design.permuted(5)[0]:
        assert np.array_equal(np.bincount(level, row), np.bincount(level, trials.table["label"]))


def test_scaling_that_follows_the_label_is_undone():
    trials = noise((80, 4, 6), label=(label := rng().permutation(80) % 2))
    data = np.abs(trials.data) * (1 + 2 * label)[:, None, None]
    peaks = np.array([data[label == each].max(axis=(0, 2)) for each in (0, 1)])[label]
    scaled = trials.replace(data=data / peaks[..., None], peaks=peaks)
    assert nw.decode(scaled, **PLAIN).accuracy > 0.95
    assert nw.decode(scaled.replace(peaks=None), **PLAIN).accuracy < 0.8


@pytest.mark.parametrize(
    "counter",
    [
        {"trial": np.arange(120) % 10},
        {"Trial No.": np.arange(120) // 2},
        {"x": np.arange(120) % 40},
        {"repeat": np.arange(120) // 12},
        {"Unnamed: 0": np.arange(120)},
        {"start": 1.7 * np.arange(120)},
    ],
)
def test_the_default_label_is_never_a_counter(counter):
    trials = nw.Trials(np.ones((120, 1, 1)), table=counter)
    assert (
        suggest_label(trials.replace(table=counter | {"odour": rng().permutation(120) % 3}))
        == "odour"
    )
    with pytest.raises(nw.InputError, match="only counts or times them"):
        nw.decode(trials)


@pytest.mark.parametrize("name", ["direction", "trial_type", "x"])
def test_conditions_that_come_in_turn_are_no_counter(name):
    assert suggest_label(nw.Trials(np.ones((40, 1, 1)), table={name: np.arange(40) % 8})) == name


@pytest.mark.parametrize(
    "analysis",
    [
        "decode",
        "controls",
        "training_size",
        "compare_models",
        "reliance",
        "pooling",
        "memorisation",
    ],
)
def test_every_kind_of_analysis_carries_the_design_check(analysis):
    trials, _ = made.three_long_blocks(rng(), 0)
    model = {"n_spatial": 2, "n_temporal": 2, "n_starts": 1, "max_iter": 5}
    recipe = nw.Recipe.checked({"analysis": analysis, "model": model, "decoding": {"label": "y"}})
    found = nw.analyse(trials, recipe).findings()
    (reason,) = [each for each in found.caveats if each.kind == "no_test"]
    assert reason.headline in found.sentence


def test_holm_matches_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_probe_takes_no_shared_trend_for_a_code():
    trials, _ = made.tiring_subjects(rng(0), 0)
    recipe = nw.Recipe(analysis="new_groups", model={"kind": None}, decoding={"label": "y"})
    result = nw.analyse(trials, recipe)
    assert result.outcome.interval()[0][0] > 0.5
    assert not result.decodable
    assert nw.analyse(made.tiring_subjects(rng(1), 1)[0], recipe).decodable


def test_origins_show_overlaps_and_order_that_the_values_do_not():
    starts = 0.4 * rng().permutation(100)
    origins = {"source": ["a"] * 100, "start": starts, "stop": starts + 1}
    design = nw.check_design(noise((100, 3, 4)).replace(origins=origins))
    assert np.array_equal(starts[design.used], np.sort(starts))
    for fold in design.folds:
        assert np.abs(starts[fold.train, None] - starts[fold.test]).min() > 1


def test_a_column_of_lists_is_passed_over():
    trials = planted()
    table = trials.table.assign(licks=[[0.1, 0.2]] * 80, spikes=[np.ones(3)] * 80)
    assert nw.decode(trials.replace(table=table), **PLAIN).accuracy > 0.9
