import numpy as np
import pytest
from scipy.io import loadmat

import neuroweft as nw
from tests.core.models.gait import stored_synergies

pytestmark = pytest.mark.slow


def test_the_knee_gives_every_persons_stored_synergies(recordings):
    people = stored_synergies(recordings)
    trials = nw.Trials(
        [each.emg for each in people], table={"person": [each.name for each in people]}
    )
    result = nw.choose_modules(trials, nw.SpatialNMF(), 10, "knee", per="person")
    assert len(people) == 15
    for person in people:
        choice = result.choices[person.name]
        assert choice.n_modules == len(person.weights)
        assert choice.better_than_shuffled
        assert choice.model.r2_ > person.r2 - 0.002
        assert np.median(nw.match_modules(choice.model.spatial_modules_, person.weights)[2]) > 0.95


RETINA = {"time_unit": "ms", "bin_width": 0.01, "window": (0.0, 0.3)}


def least_cosine(first, second):
    pairs = zip(first.modules_.values(), second.modules_.values(), strict=True)
    return min(nw.match_modules(*pair)[2].min() for pair in pairs)


@pytest.mark.filterwarnings("ignore:Missing constructor for R class")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("retina/Gratings.mat", RETINA),
        ("retina/Shifts1.mat", RETINA),
        ("retina/NaturalImages1.mat", RETINA),
        ("reach/ex1_spikecounts.mat", {"sampling_rate": 1000, "bin_width": 0.01}),
        ("areas/session3.rds", {"axes": ("channel", "time")}),
    ],
)
def test_the_modules_shown_are_few_and_come_out_again(recordings, name, options):
    trials = nw.load(recordings / name, **options)
    fit, again = (nw.analyse(trials, nw.Recipe(analysis="fit", random_state=s)) for s in (0, 1))
    model, courses = fit.model, fit.model.temporal_modules_
    assert 3 <= model.sizes_["n_spatial"] <= 10 and 2 <= model.sizes_["n_temporal"] <= 5
    assert np.median((courses >= courses.max(axis=1, keepdims=True) / 2).sum(axis=1)) >= 2
    assert least_cosine(model, again.model) >= 0.8
    rows = np.random.default_rng(100).permutation(len(trials))
    halves = (model.resized({}).set_params(random_state=7 + half) for half in (0, 1))
    halves = (each.fit(fit.fitted.data[rows[half::2]]) for half, each in enumerate(halves))
    assert least_cosine(*halves) >= 0.8


def test_calcium_modules_are_distinct_and_tuned(recordings):
    frames = loadmat(recordings / "calcium/roi_data.mat")["roi_sums_all"]
    directions = np.tile(range(8), 5)
    trials = nw.Trials(frames.reshape(40, 31, -1).mT, table={"way": directions}, kind="calcium")
    fit = nw.analyse(trials, nw.Recipe(analysis="fit", decoding={"label": "way"}))
    weights = fit.model.spatial_modules_
    assert len(weights) >= 3 and np.triu(weights @ weights.T, 1).max() < 0.8
    tuning = fit.coefficients.reshape(5, 8, len(weights), -1).sum(axis=3).mean(axis=0)
    assert (tuning.max(axis=0) > 2 * tuning.min(axis=0)).sum() >= 3
