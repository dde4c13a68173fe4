"""Ordinary experiments with nothing to find are not significant, and real effects still are.

The long version is the benchmark `decoding_honesty`.
"""

from functools import cache

import numpy as np
import pytest

import neuroweft as nw
from tests.null_designs import DESIGNS, UNTESTABLE

pytestmark = pytest.mark.slow

QUICK = {"model": None, "smoothing": 0, "shrinkage": 0.5, "permutations": 39}
SETS = 16


@cache
def found(name, effect, count):
    made = (DESIGNS[name](np.random.default_rng(seed), effect) for seed in range(count))
    p_values = [nw.decode(trials, "y", **QUICK | own).p_value for trials, own in made]
    return sum(p is not None and p <= 0.05 for p in p_values)


@pytest.mark.parametrize("name", DESIGNS)
def test_nothing_is_found_where_nothing_is(name):
    assert found(name, 0, SETS) <= 3


def test_all_together_hold_the_level():
    assert sum(found(name, 0, SETS) for name in DESIGNS) <= 0.06 * SETS * len(DESIGNS)


@pytest.mark.parametrize("name", [name for name in DESIGNS if name not in UNTESTABLE])
def test_a_real_effect_is_found(name):
    assert found(name, 1, 5) >= 4


@pytest.mark.parametrize("name", UNTESTABLE)
@pytest.mark.parametrize("analyse", [nw.decode, nw.decode_over_time, nw.decode_across_time])
def test_without_a_valid_test_there_is_no_p_and_the_headline_says_why(name, analyse):
    result = analyse(DESIGNS[name](np.random.default_rng(0), 0)[0], "y", **QUICK)
    (reason,) = [each for each in result.findings().caveats if each.kind == "no_test"]
    assert result.p_value is None
    assert result.findings().summary["p_value"] is None
    assert reason.topic == "drift"
    assert reason.headline in result.sentence
