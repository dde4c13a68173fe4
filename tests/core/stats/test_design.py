import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroweft as nw
from neuroweft.stats.columns import suggest_label
from neuroweft.stats.settings import DecodingSettings
from tests.decoding_data import drifting, noise, subjects


def table(**columns):
    return nw.Trials(np.ones((len(columns["label"]), 1, 1)), table=columns)


def design_of(trials, **settings):
    return nw.check_design(trials, "label", **settings)


def said(design):
    return [caveat.text for caveat in design.caveats]


def kinds(design):
    return [(caveat.kind, caveat.column) for caveat in design.caveats]


def shuffled(count, n_classes=2):
    return np.random.default_rng(0).permutation(np.arange(count) % n_classes)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5), st.integers(1, 6)), min_size=2),
    st.sampled_from([None, "day"]),
    st.sampled_from([{}, {"folds": 3}, {"across": "side", "train_on": ("0",)}]),
)
def test_any_design_is_sound_or_refused(runs, group, settings):
    labels, days, lengths = np.transpose(runs)
    labels, days = np.repeat(labels, lengths), np.repeat(days, lengths)
    trials = table(label=labels, day=days, side=np.arange(len(days)) % 2)
    try:
        design = design_of(trials, group=group, **settings)
    except nw.InputError:
        return
    assert len(set(design.tested)) == len(design.tested)
    assert set(design.values[design.tested]) == set(range(len(design.classes)))
    for fold in design.folds:
        assert not set(design.units[fold.train]) & set(design.units[fold.test])
        assert set(design.values[fold.test]) <= set(design.values[fold.train])
        assert group is None or not set(days[fold.train]) & set(days[fold.test])
    assert (design.permuted(5)[:, :, design.used] >= 0).all()
    for name in set(map(str, labels)) - set(design.classes):
        assert f"“{name}”" in " ".join(said(design))


def test_permutations_keep_each_folds_mix_of_classes():
    design = design_of(table(label=shuffled(53, 3)))
    null = design.permuted(30)[0]
    assert len(np.unique(null, axis=0)) == 30
    for fold in design.folds:
        assert (np.sort(null[:, fold.test]) == np.sort(design.values[fold.test])).all()


def test_subjects_are_held_out_and_permuted_whole_inner_folds_too():
    trials = subjects()
    design, subject = design_of(trials), trials.column("subject").to_numpy()
    assert design.group == "subject"
    assert "“subject”" in design.split
    for fold in design.folds:
        assert not set(subject[fold.train]) & set(subject[fold.test])
        assert len(set(zip(subject[fold.train], fold.inner, strict=True))) == len(
            set(subject[fold.train])
        )
    assert all(len(set(zip(subject, row, strict=True))) == 12 for row in design.permuted(20)[0])


def test_trials_are_permuted_within_their_group():
    day = np.repeat(np.arange(8), 20)
    labels = np.random.default_rng(0).random(160) < 0.2 + day / 12
    design = design_of(table(label=labels, day=day))
    assert all(
        (np.bincount(day, row) == np.bincount(day, labels)).all() for row in design.permuted(9)[0]
    )


@pytest.mark.parametrize("name", ["day", "Subject ID", "subjectID", "session_nr", "folder"])
def test_subject_or_day_outranks_file(name):
    file = np.repeat(np.arange(12), 4)
    assert design_of(table(file=file, label=file % 4, **{name: file // 4})).group == name


def test_a_file_is_a_group_only_if_it_gives_the_label_away():
    file = np.repeat(np.arange(12), 6)
    assert design_of(table(file=file, label=file % 2)).group == "file"
    assert design_of(table(file=file, label=shuffled(72))).group is None
    assert design_of(table(subject_response=file % 3, label=shuffled(72))).group is None


def test_one_subject_per_class_has_no_test_on_auto_and_is_refused_if_asked_for():
    trials = table(label=shuffled(40), subject=shuffled(40))
    assert design_of(trials).nulls == ()
    assert kinds(design_of(trials)) == [("no_test", "subject")]
    with pytest.raises(nw.InputError, match="cannot be held out"):
        design_of(trials, group="subject")


def test_runs_are_held_out_in_contiguous_stretches_and_permuted_whole():
    design = design_of(drifting())
    assert "contiguous" in design.split
    for fold in design.folds:
        assert (np.diff(fold.test) == 1).all()
        assert (np.bincount(design.values[fold.test]) % 10 == 0).all()
        assert set(design.values[fold.test]) == {0, 1}
    assert (np.ptp(design.permuted(20)[0].reshape(20, 12, 10), axis=2) == 0).all()


def test_runs_within_days_are_permuted_whole():
    design = design_of(table(label=np.repeat(np.arange(12) % 2, 10), day=np.repeat([1, 2, 3], 40)))
    assert (np.ptp(design.permuted(20)[0].reshape(20, 12, 10), axis=2) == 0).all()


def test_a_sorted_file_is_shuffled_and_says_so():
    design = design_of(table(label=np.repeat([0, 1, 2], 20)))
    assert "shuffled" in design.split
    assert "drift" in said(design)[0]


def test_a_design_that_cannot_be_significant_says_so():
    assert design_of(subjects(n_subjects=6)).nulls == ()
    assert kinds(design_of(subjects(n_subjects=6)))[0] == ("no_test", "subject")
    assert kinds(design_of(noise(), permutations=10)) == [("limit", None)]
    assert kinds(design_of(subjects(n_subjects=10))) == [("precaution", "subject")]


def test_small_classes_and_unlabelled_trials_are_named():
    design = design_of(table(label=np.array([*"ab" * 10, "rare", None, None], object)))
    assert design.classes == ("a", "b")
    assert "2 trials with no value of “label”" in said(design)[0]
    assert "1 trial of class “rare”" in said(design)[1]


def test_trials_made_from_others_feed_no_score():
    design = design_of(table(label=shuffled(40), synthetic=np.arange(40) // 30))
    assert design.used.tolist() == list(range(30))
    assert "10 trials with no recording of their own" in said(design)[0]


def test_training_on_some_trials_and_testing_on_others():
    place = np.array(["up", "down", "mid"])[np.arange(90) % 3]
    trials = table(label=shuffled(90), place=place)
    (fold,) = design_of(trials, across="place", train_on=("up",)).folds
    assert (set(place[fold.train]), set(place[fold.test])) == ({"up"}, {"down", "mid"})
    assert len(fold.train) == 30

    day = np.repeat(np.arange(5), 18)
    design = design_of(
        table(label=shuffled(90), place=place, day=day), across="place", test_on=("up",)
    )
    for fold in design.folds:
        assert not set(day[fold.train]) & set(day[fold.test])
        assert (set(place[fold.train]), set(place[fold.test])) == ({"down", "mid"}, {"up"})


def test_a_slowly_changing_quantity_is_split_in_stretches_and_rotated():
    speed = np.random.default_rng(0).normal(size=100).cumsum()
    design = design_of(table(label=speed))
    assert not design.classes
    rows = design.folds[1].test
    assert (np.diff(rows) == 1).all()
    rotations = [np.roll(speed[rows], shift) for shift in range(len(rows))]
    assert all((row == rotations).all(axis=1).any() for row in design.permuted(10)[0][:, rows])


def test_a_quantity_is_told_from_many_classes():
    milliseconds = np.random.default_rng(0).lognormal(6, 0.2, 2000).round()
    assert not design_of(table(label=milliseconds)).classes
    assert len(design_of(table(label=shuffled(120, 60))).classes) == 60


def test_the_suggested_label_has_classes_and_is_no_group():
    columns = {
        "trial": range(40),
        "day": shuffled(40),
        "rt": np.linspace(0, 1, 40),
        "one": [1] * 40,
    }
    trials = nw.Trials(np.ones((40, 1, 1)), table={**columns, "odour": shuffled(40, 4)})
    assert suggest_label(trials) == "odour"
    assert suggest_label(trials.replace(table={"one": [1] * 40})) is None
    assert set(DecodingSettings().ruled_out(trials)["label"]) == {"one"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"label": "one"}, "only one class"),
        ({"label": "names"}, "too few trials per class"),
        ({"label": "absent"}, "no column “absent”"),
        ({"group": "label"}, "is the label"),
        ({"group": "one"}, "cannot be held out"),
        ({"decoder": "poisson"}, "negative values"),
        ({"decoder": "forest"}, "decoder"),
        ({"shrinkage": 2}, "shrinkage"),
        ({"across": "one"}, "choose some of its values"),
        ({"across": "one", "test_on": 7}, "no value “7”"),
        ({"confounds": "names"}, "cannot be regressed out"),
        ({"model": nw.SpaceByTime(9, 2)}, "only 5 channels"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(settings, message):
    trials = noise(one=[1] * 40, names=[f"t{number}" for number in range(40)])
    with pytest.raises(nw.InputError, match=message):
        nw.decode(trials, **{"label": "label", **settings})
