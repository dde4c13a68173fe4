import random

import pytest

from tests.stress.awkward import check, combinations

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("case", random.Random(1).sample(list(combinations()), 60), ids=str)
def test_awkward_data_gives_a_sound_result_or_a_sentence(case):
    assert check(*case) in ("result", "message")


def test_features_so_faint_that_their_squares_underflow():
    assert check("controls", "temporal_nmf", "auto", "two trials in a class") == "result"
