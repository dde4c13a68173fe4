import numpy as np

from neuroweft.stats.one_error import simplest_within


def test_the_first_option_near_enough_to_the_best_is_taken():
    scores = np.array([0.5, 0.75, 0.875, 1.0])
    assert [simplest_within(error, scores) for error in (0, 0.125, 0.3, 1)] == [3, 2, 1, 0]
    assert simplest_within([0.5, 0, 0, 0], scores) == 0


def test_sizes_order_the_options_and_the_better_of_two_alike_wins():
    scores = np.array([[1.0, 0.8, 0.9, 0.1], [1.0, 0.1, 0.1, 0.1]])
    assert simplest_within(0.25, scores, [9, 2, 2, 1]).tolist() == [2, 0]
