import numpy as np
import pytest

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
