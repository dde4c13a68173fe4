"""The unit of a table's times, times of day, and clocks that are uneven or many."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from neuroweft.io.mapping.clocks import half_days_to
from neuroweft.io.readers.text import read_text
from neuroweft.tasks import finish

WAVE = np.random.default_rng(1).normal(size=2000).round(3)


@pytest.fixture
def load(tmp_path):
    def load_columns(columns, **choices):
        pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
        return nw.load(tmp_path / "a.csv", **choices)

    return load_columns


@pytest.mark.parametrize(
    ("name", "start", "step", "choices", "width"),
    [
        ("time", 0, 0.004, {}, 0.004),
        ("time (ms)", 0, 0.1, {}, 1e-4),
        ("Time [min]", 0, 0.01, {}, 0.6),
        ("time_us", 0, 500, {}, 5e-4),
        ("timestamp", 1.7e12, 4, {}, 0.004),
        ("time", 0, 4, {"sampling_rate": 250}, 0.004),
        ("elapsed", 3, 0.005, {}, 0.005),
    ],
)
def test_evidence_settles_the_unit(load, name, start, step, choices, width):
    trials = load({name: start + step * np.arange(2000), "a": WAVE}, **choices)
    assert trials.bin_width == pytest.approx(width)
    assert_array_equal(trials.data, [[WAVE]])


@pytest.mark.parametrize("step", [0.1, 2, 20])
def test_without_evidence_the_unit_is_asked(load, step):
    columns = {"time": step * np.arange(2000), "a": WAVE}
    with pytest.raises(nw.InputError, match="time_unit"):
        load(columns)
    assert load(columns, time_unit="ms").bin_width == pytest.approx(step / 1000)


def test_each_file_has_its_own_unit_of_time(tmp_path):
    for name, step in ("time (s)", 0.01), ("time (ms)", 10):
        frame = pd.DataFrame({name: step * np.arange(2000), "a": WAVE, "b": WAVE[::-1]})
        frame.to_csv(tmp_path / f"{step}.csv", index=False)
    trials = nw.load(tmp_path)
    assert (trials.data.shape, trials.bin_width) == ((2, 2, 2000), pytest.approx(0.01))


@pytest.mark.parametrize(
    "form",
    [
        *("%H:%M:%S.%f", "%I:%M:%S.%f", "%I:%M:%S.%f %p", "%M:%S.%f", "%Y-%m-%dT%H:%M:%S.%f+02:00"),
        *("%d.%m.%Y %H:%M:%S,%f", "%m/%d/%Y %I:%M:%S.%f %p", "%y/%m/%d %H:%M:%S.%f"),
    ],
)
@pytest.mark.parametrize("start", ["2023-01-31 23:59:58", "2023-03-04 12:59:58"])
def test_clocks_run_across_noon_and_midnight(load, form, start):
    stamps = pd.Timestamp(start) + pd.to_timedelta(np.arange(200) * 20, "ms")
    trials = load({"time": stamps.strftime(form), "a": WAVE[:200]})
    assert_array_equal(trials.data, [[WAVE[:200]]])
    assert trials.bin_width == pytest.approx(0.02)


def test_a_24_hour_clock_meets_a_12_hour_one(tmp_path):
    (tmp_path / "a.csv").write_text("time,x\n23/06/22 00:25:10.5,1\n23/06/22 00:25:12,2\n", "utf-8")
    times = finish(read_text(tmp_path / "a.csv")).sources["table"].frame["time"].to_numpy()
    start = 12 * 3600 + 25 * 60
    assert list(times + half_days_to(times, start, start + 600) - start) == [10.5, 12]
    assert half_days_to(times, 1500, 2100) == half_days_to(times, 9000, 9600) == 0


def test_uneven_times_are_asked_about(load):
    times = np.cumsum(np.random.default_rng(0).choice([0.008, 0.011, 0.014, 0.04], 2000)).round(3)
    marker = np.zeros(2000, int)
    marker[[500, 900, 1500]] = 1, 2, 1
    columns = {"time_s": times, "a": np.sin(times), "b": WAVE, "c": WAVE, "marker": marker}
    with pytest.raises(nw.InputError, match="uneven_times"):
        load(columns, window=(0, 2))
    trials = load(columns, window=(0, 2), uneven_times="resample")
    assert_allclose(trials.data[:, 0], np.sin(times[marker > 0, None] + trials.times), atol=0.011)
    kept = load(columns, window=(0, 2), uneven_times="keep")
    assert_array_equal(kept.data[0, 1], WAVE[500:][: kept.data.shape[2]])


def test_uneven_times_in_trials_lose_no_sample(load):
    times = np.cumsum(np.random.default_rng(0).choice([0.002, 0.01, 0.018], 2000)).round(3)
    columns = {"trial": np.arange(2000) // 100, "time": times, "a": WAVE, "b": -WAVE, "c": WAVE}
    with pytest.raises(nw.InputError, match="uneven_times"):
        load(columns)
    assert_array_equal(load(columns, uneven_times="keep").data[:, 0].ravel(), WAVE)


def test_two_rates_are_not_averaged(load):
    times = np.cumsum(np.repeat([0.01, 0.013], [1600, 400])).round(3)
    with pytest.raises(nw.InputError, match="uneven_times"):
        load({"time": times, "a": WAVE})


@pytest.mark.parametrize("jitter", [0, 0.3])
def test_rounding_and_jitter_are_not_uneven(load, jitter):
    shifts = np.random.default_rng(0).uniform(-jitter, jitter, 2000)
    trials = load({"time": ((np.arange(2000) + shifts) / 256).round(3), "a": WAVE})
    assert_array_equal(trials.data, [[WAVE]])
    assert trials.bin_width == pytest.approx(1 / 256)


def test_a_clock_before_each_signal(load):
    fast, slow = np.arange(2000) / 2000, np.arange(60) / 74
    columns = {"tilt time (s)": slow, "tilt (deg)": 3 * slow + 1, "emg time (s)": fast}
    columns |= {"emg (mV)": WAVE}
    trials = load({name: pd.Series(values) for name, values in columns.items()})
    assert_array_equal(trials.data[0, 1], WAVE)
    assert_allclose(trials.data[0, 0, fast <= slow[-1]], 3 * fast[fast <= slow[-1]] + 1)
    assert np.isnan(trials.data[0, 0, fast > slow[-1] + 0.02]).all()
    assert list(trials.channel_table["unit"]) == ["deg", "mV"]
