import numpy as np
import pandas as pd
import pytest

import neuroweft as nw

DATA = np.ones((4, 2, 3))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": np.ones((4, 2))}, "three axes"),
        ({"data": np.ones((0, 2, 3))}, "empty"),
        ({"data": [[[1, 2]], [[1]]]}, "differ in size"),
        ({"data": DATA.astype(str)}, "real numbers"),
        ({"data": DATA * 1j}, "real numbers"),
        ({"data": DATA * np.inf}, "infinite"),
        ({"data": DATA * np.nan}, "missing"),
        ({"times": [0, 1]}, "2 times for 3"),
        ({"times": [0, 2, 1]}, "increase"),
        ({"channels": ["a"]}, "1 channel names for 2"),
        ({"channels": ["a", "a"]}, "named “a”"),
        ({"table": {"side": [0, 1, 0]}}, "3 values, but there are 4 trials"),
        ({"table": {"side": np.ones((4, 2))}}, "one value per trial"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(nw.InputError, match=cause):
        nw.Trials(**{"data": DATA, **arguments})


def test_large_integers_keep_every_digit():
    assert int(nw.Trials(np.full((1, 1, 1), 2**24 + 1, np.int32)).data[0, 0, 0]) == 2**24 + 1


def test_masked_values_are_missing():
    trials = nw.Trials(np.ma.masked_less(np.arange(-1.0, 3).reshape(1, 2, 2), 0))
    np.testing.assert_array_equal(trials.data.ravel(), [np.nan, 0, 1, 2])
    assert not trials.signed


def test_a_table_is_read_by_position_not_by_its_index():
    table = pd.DataFrame({"side": list("abcd")}, index=[9, 3, 7, 1])
    assert list(nw.Trials(DATA, table=table).take([2, 0]).table["side"]) == ["c", "a"]


def test_classes_sort_as_numbers_and_mark_what_is_missing():
    codes, names = nw.Trials(DATA, table={"angle": [10.0, 2.0, np.nan, 2.5]}).classes("angle")
    assert (list(codes), names) == ([2, 0, -1, 1], ("2", "2.5", "10"))
