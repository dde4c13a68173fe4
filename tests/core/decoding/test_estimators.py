"""A scikit-learn estimator as the decoder gives what scikit-learn gives on the same folds."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.class_weight import compute_sample_weight

import neuroweft as nw
from neuroweft.analyses.decoding.across_time import decode_across_time
from neuroweft.analyses.probes.drop_channels import drop_channels
from neuroweft.simulate import simulate
from tests.decoding_data import PLAIN, planted


def unbalanced(n_classes=3):
    trials = planted((90, 4, 3), n_classes, strength=0.3)
    return trials.take((trials.classes("label")[0] > 0) | (np.arange(90) < 45))


def flat(data):
    return data.mT.reshape(len(data), -1).astype(np.float32).astype(float)


def theirs(estimator, features, design, method="predict"):
    folds = [(fold.train, fold.test) for fold in design.folds]
    predicted = cross_val_predict(estimator, features, design.values, cv=folds, method=method)
    return predicted[design.tested]


@pytest.mark.parametrize(
    ("given", "filled_in"),
    [
        (SVC(), {"class_weight": "balanced"}),
        (SVC(decision_function_shape="ovo"), {"class_weight": "balanced"}),
        (SVC(class_weight={0: 5}), {}),
        (make_pipeline(StandardScaler(), SVC(C=3)), {"svc__class_weight": "balanced"}),
        (RandomForestClassifier(5), {"class_weight": "balanced", "random_state": 7}),
        (LinearDiscriminantAnalysis(), {"priors": np.full(3, 1 / 3)}),
        (KNeighborsClassifier(), {}),
    ],
)
def test_predictions_are_those_of_scikit_learn(given, filled_in):
    trials, before = unbalanced(), repr(given)
    result = nw.decode(trials, "label", decoder=given, random_state=7, **PLAIN)
    expected = theirs(clone(given).set_params(**filled_in), flat(trials.data), result.design)
    assert np.array_equal(result.outcome.predicted[:, 0], expected)
    assert 0.5 < result.auc < 1
    assert repr(given) == before
    assert " ".join(before.split()) in result.findings().methods


def test_sample_weights_reach_the_last_step_of_a_pipeline():
    trials, given = unbalanced(), make_pipeline(StandardScaler(), BernoulliNB())
    result = nw.decode(trials, "label", decoder=given, **PLAIN)
    features, labels, expected = flat(trials.data), result.design.values, []
    for fold in result.design.folds:
        weights = compute_sample_weight("balanced", labels[fold.train])
        given.fit(features[fold.train], labels[fold.train], bernoullinb__sample_weight=weights)
        expected.extend(given.predict(features[fold.test]))
    assert result.outcome.predicted[:, 0].tolist() == expected


def test_class_weights_go_by_the_names_of_the_classes():
    trials = unbalanced(2)
    sides = np.array(["left", "right"])[trials.classes("label")[0]]
    result = nw.decode(trials, sides, decoder=SVC(class_weight={"left": 1e-3}), **PLAIN)
    assert result.recall.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("given", "method"),
    [
        (SVC(class_weight="balanced"), "decision_function"),
        (KNeighborsClassifier(), "predict_proba"),
    ],
)
def test_auc_is_that_of_scikit_learn_within_folds(given, method):
    trials = planted((60, 4, 3), strength=0.3)
    result = nw.decode(trials, "label", decoder=given, **PLAIN)
    values = theirs(given, flat(trials.data), result.design, method).reshape(60, -1)[:, -1]
    folds = [result.design.fold_numbers == number for number in range(5)]
    expected = np.mean([roc_auc_score(result.outcome.actual[at], values[at]) for at in folds])
    assert result.auc == pytest.approx(expected)


def test_a_regressor_makes_numbered_classes_a_quantity():
    trials = unbalanced()
    result = nw.decode(trials, "label", decoder=SVR(), **PLAIN)
    assert result.design.classes == nw.check_design(trials, "label", decoder=SVR()).classes == ()
    expected = theirs(SVR(), flat(trials.data), result.design)
    assert np.allclose(result.outcome.predicted[:, 0], expected)


def test_each_window_has_its_own_estimator():
    trials, given = planted((40, 4, 3), bins=slice(1, 2), strength=2), KNeighborsClassifier()
    settings = PLAIN | {"decoder": given, "width": 1, "permutations": 19}
    curve = nw.decode_over_time(trials, "label", **settings)
    expected = [theirs(given, flat(trials.data[..., [t]]), curve.design) for t in range(3)]
    assert np.array_equal(curve.outcome.predicted.T, expected)
    assert curve.significant.tolist() == [False, True, False]
    matrix = decode_across_time(trials, "label", **settings)
    assert np.allclose(matrix.accuracy.diagonal(), curve.accuracy)
    assert np.allclose(matrix.null.diagonal(axis1=1, axis2=2), curve.null)


def test_auto_chooses_features_and_permutations_test_the_result():
    trials = simulate("emg", shape=(40, 6, 8)).trials
    result = nw.decode(trials, "direction", model=nw.TCA(), decoder=SVC(), permutations=19)
    assert result.p_value == 0.05
    assert abs(result.null.mean() - result.chance) < 0.06


def test_dropped_channels_are_left_out_or_silenced():
    trials, given = planted((60, 2, 3), strength=1), KNeighborsClassifier()
    result = drop_channels(trials, "label", decoder=given, draws=4, **PLAIN)
    alone = [trials.replace(data=trials.data[:, [c]], channels=None) for c in range(2)]
    expected = {nw.decode(each, "label", decoder=given, **PLAIN).accuracy for each in alone}
    assert set(result.refitted[0]) <= expected
    labels, silenced = result.design.values, []
    for channel in range(2):
        predicted = np.empty_like(labels)
        for fold in result.design.folds:
            train, test = trials.data[fold.train], trials.data[fold.test]
            test[:, channel] = train[:, channel].mean(axis=0)
            predicted[fold.test] = given.fit(flat(train), labels[fold.train]).predict(flat(test))
        silenced.append(np.mean(predicted == labels))
    assert np.allclose(np.unique(result.silenced), sorted(silenced))


def test_a_saved_run_keeps_the_description_alone(tmp_path):
    trials = unbalanced()
    result = nw.decode(trials, "label", decoder=SVC(C=2), **PLAIN)
    run = nw.record_run("Kernel", result.recipe, result.findings(), trials)
    nw.save_project(nw.Project(trials, result.recipe, (run,)), tmp_path / "a.neuroweft")
    (opened,) = nw.open_project(tmp_path / "a.neuroweft").runs
    (tmp_path / "a.toml").write_text(result.recipe.to_toml())
    assert opened.recipe == run.recipe
    assert opened.findings.summary["accuracy"] == result.accuracy
    assert ("Decoding", "Decoder", "scikit-learn: SVC(C=2)") in opened.settings
    assert b"sklearn" not in pickle.dumps(result.recipe)
    for recipe in (opened.recipe, nw.Recipe.read(tmp_path / "a.toml")):
        with pytest.raises(nw.InputError, match=r"SVC\(C=2\).*from Python"):
            nw.analyse(trials, recipe)
    again = opened.recipe.changed(decoding=opened.recipe.decoding.changed(decoder=SVC(C=2)))
    assert nw.analyse(trials, again).accuracy == result.accuracy


@pytest.mark.parametrize("analysis", ["contrast", "reliance", "memorisation"])
def test_analyses_of_linear_weights_refuse_an_estimator(analysis):
    with pytest.raises(nw.InputError, match="linear decoder"):
        nw.analyse(unbalanced(), nw.Recipe(analysis=analysis, decoding={"decoder": SVC()}))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (SVC, "classifier or regressor"),
        (StandardScaler(), "classifier or regressor"),
        ("forest", "cannot be 'forest'"),
        (SVR(), r"SVR\(\) is for numbers"),
        (MultinomialNB(), "Negative values"),
        (SVC(class_weight={"up": 2}), "“up”"),
    ],
)
def test_a_decoder_that_cannot_work_is_explained(given, cause):
    trials = unbalanced(2)
    sides = np.array(["left", "right"])[trials.classes("label")[0]]
    with pytest.raises(nw.InputError, match=cause):
        nw.decode(trials, sides, decoder=given, **PLAIN)
