import numpy as np
import pytest
from numpy.testing import assert_allclose

import neuroweft as nw
from tests.format_samples import LABELS, SAMPLES, written


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_trials(tmp_path, name):
    path, choices, expected = written(name, tmp_path)
    trials = nw.load(path, **choices)
    assert_allclose(trials.data, expected, atol=1e-4 * np.abs(expected).max())
    if not name.startswith(("array.npy", "fieldtrip")):
        columns = ([str(v).rpartition("/")[2] for v in c] for _, c in trials.table.items())
        assert LABELS in columns
