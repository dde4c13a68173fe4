"""Each sample holds its own time, so a trial's values tell where it was cut."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import neuroweft as nw
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.importing import trials_task
from neuroweft.io.settings import ImportSettings
from neuroweft.io.viewing.layout import layout_task
from neuroweft.tasks import finish

RATE = 100
CLOCK = np.arange(3000) / RATE


def session(folder, name="day", **columns):
    path, events = folder / f"{name}.csv", folder / f"{name}-list.csv"
    pd.DataFrame({"time": CLOCK, "a": CLOCK, "b": np.sin(CLOCK)}).to_csv(path, index=False)
    columns = columns or {"onset": [2.0, 6.0, 10.0, 14.0], "type": list("xyxy"), "rt": [1, 2, 3, 4]}
    pd.DataFrame(columns).to_csv(events, index=False)
    return {"files": [path], "table_file": events, "roles": {"a": "signal"}}


def laid_out(given, **more):
    return finish(layout_task(ImportSettings(**given | more), {}))


def edits(layout, *changes, event=0):
    track = layout.tracks[0]
    return [track.edit(track.events[event].name, *change) for change in changes]


def around(folder):
    return session(folder) | {"events": "onset", "window": (0, 0.5), "kind_column": "type"}


def test_labels_follow_their_events_and_a_new_one_has_only_its_kind(tmp_path):
    given = around(tmp_path)
    before = laid_out(given)
    made = edits(before, ("x", 2, 12.004), ("y", 6, None), ("y", None, 4), ("y", 4, 20))
    after = laid_out(given, event_edits=made)
    table = after.trials.table
    assert_allclose(after.trials.data[:, 0, 0], [10, 12, 14, 20])
    assert_allclose(table["onset"], [10, 12, 14, 20])
    assert list(table["type"]) == list("xxyy")
    assert_allclose(table["rt"], [3, 1, 4, np.nan])
    assert list(after.new_of_old(before)) == [1, -1, 0, 2]
    assert sum("12 s" in note and "20 s" in note for note in after.trials.notes) == 1


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_agree_with_a_plain_list(tmp_path, seed):
    rng, given = np.random.default_rng(seed), around(tmp_path)
    expected, changes = {2.0: "x", 6.0: "y", 10.0: "x", 14.0: "y"}, []
    for to in rng.permutation(np.arange(0.25, 29, 0.5))[:12].tolist():
        at = float(rng.choice(list(expected))) if rng.random() < 0.6 else None
        kind = expected.pop(at) if at else str(rng.choice(["x", "y"]))
        stays = at is None or len(expected) < 2 or rng.random() < 0.7
        expected |= {to: kind} if stays else {}
        changes.append((kind, at, to if stays else None))
    trials = nw.load(**given, event_edits=edits(laid_out(given), *changes))
    assert_allclose(trials.data[:, 0, 0], sorted(expected))
    assert list(trials.table["type"]) == [expected[time] for time in sorted(expected)]


def test_events_in_milliseconds_keep_their_unit(tmp_path):
    given = session(tmp_path, onset=[2000, 12000, 26000]) | {"event_unit": "ms", "window": (0, 1)}
    trials = nw.load(**given, event_edits=edits(laid_out(given), ("", 12, 13.5)))
    assert_allclose(trials.table["onset"], [2000, 13500, 26000])
    assert_allclose(trials.data[:, 0, 0], [2, 13.5, 26])


def test_starts_and_ends_are_edited_apart(tmp_path):
    given = session(tmp_path, start=[2.0, 10.0], stop=[3.0, 11.0])
    given |= {"cut": "between", "phases": ("start", "stop")}
    layout = laid_out(given)
    made = edits(layout, ("", 2, 1.5), ("", None, 6), ("", 6, 6.2))
    made += edits(layout, ("", 11, 12), ("", 7, 7.5), event=1)
    trials = nw.load(**given, event_edits=made)
    assert_allclose(trials.origins[["start", "stop"]], [[1.5, 3], [6.2, 7.5], [10, 12]])
    trials = nw.load(**given, event_edits=made + edits(layout, ("", 10, None)))
    assert_allclose(trials.origins[["start", "stop"]], [[1.5, 3], [6.2, 7.5]])


def test_a_missed_stride_splits_a_cycle_and_a_false_one_joins_two(tmp_path):
    given = session(tmp_path, strike=[9.0, 1.0, 2.0, 2.5, 3.0, 5.0])
    given |= {"cut": "cycles", "phases": ("strike",)}
    before = laid_out(given)
    after = laid_out(
        given, event_edits=edits(before, ("", 2.5, None), ("", None, 4), ("", None, 11))
    )
    assert_allclose(after.trials.origins["start"], [1, 2, 3, 4, 5, 9])
    assert_allclose(after.trials.origins["stop"], [2, 3, 4, 5, 9, 11])
    assert list(after.new_of_old(before)) == [0, 1, -1, 2, 4]


def test_labels_listed_in_order_stay_with_detected_onsets(tmp_path):
    bursts = np.random.default_rng(0).normal(size=(2, 10_000)) * 0.01
    for start in 2000, 5000, 8000:
        bursts[:, start : start + 500] *= 100
    pd.DataFrame(bursts.T, columns=["a", "b"]).to_csv(tmp_path / "arm.csv", index=False)
    pd.DataFrame({"load": ["low", "mid", "high"]}).to_csv(tmp_path / "loads.csv", index=False)
    given = {"files": [tmp_path / "arm.csv"], "table_file": tmp_path / "loads.csv"}
    given |= {"sampling_rate": 1000, "cut": "onsets", "window": (0, 0.5)}
    layout = laid_out(given)
    found = layout.tracks[0].events[0].times
    assert_allclose(found, [2, 5, 8], atol=0.02)
    trials = nw.load(**given, event_edits=edits(layout, ("", found[0], None), ("", None, 6.5)))
    assert_allclose(trials.origins["start"], [found[1], 6.5, found[2]])
    assert list(trials.table["load"].fillna("none")) == ["mid", "none", "high"]


def test_a_recipe_keeps_its_edits(tmp_path):
    given = around(tmp_path)
    layout = laid_out(given, event_edits=edits(laid_out(given), ("x", 2, None), ("y", None, 0)))
    (tmp_path / "recipe.toml").write_text(nw.Recipe(data=layout.settings).to_toml())
    again = nw.load(**dict(nw.Recipe.read(tmp_path / "recipe.toml").data))
    assert_allclose(again.data[:, 0, 0], [0, 6, 10, 14])


def test_an_edit_that_finds_no_event_stops_a_script_and_is_dropped_in_a_preview(tmp_path):
    given = around(tmp_path)
    made = edits(laid_out(given), ("x", 2, 3), ("x", 7, 8))
    with pytest.raises(InputError, match="event_edits"):
        nw.load(**given, event_edits=made)
    choices = Choices(ImportSettings(**given, event_edits=made), suggesting=True)
    assert finish(trials_task(choices, {})).settings.event_edits == (made[0],)


def test_edits_are_for_their_own_file_and_stop_if_it_has_moved(tmp_path):
    (tmp_path / "other").mkdir()
    given, other = around(tmp_path), around(tmp_path / "other")
    made = edits(laid_out(given), ("x", None, 3))
    assert len(nw.load(**other, event_edits=made)) == 4
    given["files"][0].unlink()
    with pytest.raises(InputError, match="event_edits"):
        nw.load(**other, event_edits=made)
