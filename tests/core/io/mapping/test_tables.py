"""Tables as people save them give the same trials as clean ones, or a message with the cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from tests.format_samples import (
    CHANNELS,
    COUNTS,
    LABELS,
    ONSETS,
    TABLES,
    TRAINS,
    TRIALS,
    continuous_table,
    long_table,
    spike_table,
    wide_table,
)


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_line(text, number, line):
    lines = text.split("\n")
    return "\n".join([*lines[:number], line, *lines[number:]])


WAYS = {
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "tabs, Windows": lambda f: "\ufeff" + csv(f, sep="\t").replace("\n", "\r\n"),
    "spaces": lambda f: csv(f, sep=" ", na_rep="NA"),
    "space after commas": lambda f: csv(f).replace(",", ", "),
    "title": lambda f: "Study 4, day 2\nExported,yes\n\n" + csv(f),
    "empty rows": lambda f: with_line(csv(f), 5, "") + "," * (f.shape[1] - 1) + "\n\n",
    "header again": lambda f: with_line(csv(f), 9, csv(f).partition("\n")[0]),
    "row numbers": lambda f: f.to_csv(),
    "trailing separator": lambda f: csv(f).replace("\n", ",\n"),
    "capitals": lambda f: csv(f.rename(columns=lambda n: str(n).upper())),
    "one label in capitals": lambda f: csv(f).replace("right", "Right ", 1),
    "cp1252": lambda f: ("Größe (µV)\n" + csv(f, sep=";", decimal=",")).encode("cp1252"),
    "UTF-16": lambda f: csv(f, sep="\t").replace("\n", "\r\n").encode("utf-16"),
    "typographic minus": lambda f: csv(f).replace("-", "−"),
}


@pytest.fixture
def load(tmp_path):
    def load_text(text, **choices):
        (tmp_path / "a.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return nw.load(tmp_path / "a.csv", **choices)

    return load_text


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("layout", TABLES)
def test_untidy_tables(load, layout, way):
    table, expected, choices = TABLES[layout]
    trials = load(WAYS[way](table()), **choices)
    assert_array_equal(trials.data, expected)
    assert trials.bin_width == pytest.approx(0.1 if layout == "spikes" else 0.01)
    assert list(trials.table.rename(columns=str.lower)["label"]) == LABELS


@pytest.mark.parametrize("layout", ["long", "stacked", "spikes"])
def test_rows_in_any_order(load, layout):
    table, expected, choices = TABLES[layout]
    trials = load(csv(table().sample(frac=1, random_state=0)), **choices)
    order = np.argsort([CHANNELS.index(c) if c in CHANNELS else int(c) for c in trials.channels])
    assert_array_equal(trials.data[:, order], expected)


@pytest.mark.parametrize("layout", ["long", "stacked", "wide", "spikes"])
def test_trial_numbers_may_start_again_for_each_person(load, layout):
    table, expected, choices = TABLES[layout]
    frame = table().assign(
        subject=lambda f: (f["trial"] - 1) // 4, trial=lambda f: (f["trial"] - 1) % 4
    )
    trials = load(csv(frame), **choices)
    assert_array_equal(trials.data, expected)
    assert list(trials.table["subject"]) == [0] * 4 + [1] * 4


@pytest.mark.parametrize("layout", ["long", "stacked"])
def test_times_may_run_on_from_trial_to_trial(load, layout):
    frame = TABLES[layout][0]().assign(time=lambda f: f["time"] + 1.2345 * f["trial"])
    trials = load(csv(frame))
    assert_array_equal(trials.data, TRIALS)
    assert_allclose(trials.times, np.arange(50) / 100, atol=1e-9)


def test_a_list_of_spikes_with_events_from_a_second_file(load, tmp_path):
    frame = pd.DataFrame(
        {"cluster": np.repeat([1, 2, 3], 400), "time (s)": np.concatenate(TRAINS) / 1000}
    )
    frame["amplitude"] = np.random.default_rng(0).random(1200)
    pd.DataFrame({"onset": ONSETS}).to_csv(tmp_path / "events.csv", index=False)
    trials = load(csv(frame), table_file=tmp_path / "events.csv", window=(0, 0.5), bin_width=0.1)
    assert_array_equal(trials.data, COUNTS)


def test_a_wide_table_with_named_bins_and_words_among_its_classes(load):
    frame = wide_table().rename(
        columns=lambda n: n if isinstance(n, str) else f"{1000 * n - 100:g} ms"
    )
    frame["label"] = np.repeat(["0", "45", "None", "90", "0", "45", "None", "90"], 3)
    trials = load(csv(frame))
    assert_allclose(trials.times, np.arange(-10, 40) / 100, atol=1e-12)
    assert trials.classes("label")[1] == ("0", "45", "90", "None")


def test_clock_times(load):
    frame = continuous_table()
    frame["time"] = pd.Timestamp("2024-05-01 23:59:55") + pd.to_timedelta(frame["time"], "s")
    assert_array_equal(load(csv(frame), window=(0, 0.5)).data, TRIALS)


def test_each_section_of_a_vicon_export(load):
    devices = "Devices\n1000\n,,EMG\nFrame,Sub Frame,a,b\n,,V,V\n1,0,1.5,2\n1,1,3,4\n1,2,5,7\n"
    markers = "\nTrajectories\n100\n,,Heel\nFrame,Sub Frame,X\n,,mm\n1,0,9\n2,0,8\n"
    assert load(devices + markers).data.tolist() == [[[1.5, 3, 5], [2, 4, 7]]]
    assert load(devices + markers, variable="Trajectories").times.tolist() == [0, 0.01]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (csv(long_table()) + "Total,,,5,\n", "has “Total”"),
        (with_line(csv(long_table()), 3, "1,Cz,0.0,9,left"), "Row 3 .* repeats"),
        (with_line(csv(long_table()), 3, ",Cz,7.0,9,left"), "Row 3 .* no “trial”"),
        (with_line(csv(continuous_table()), 400, "3.985,1,oops,1,"), "“Pz” .* “oops”"),
        (csv(continuous_table())[:-12], "cut short"),
        (csv(spike_table()).replace("left", "up", 1), "Trial 1 has more than one “label”"),
        (csv(spike_table().assign(time_ms=lambda f: f["time_ms"] + 900 * f["trial"])), "run on"),
        ('a,b\n"1,234",2\n"5,678",3\n', "decimals or thousands"),
        ("a\tb\n1,234\t2\n5,678\t3\n", "decimals or thousands"),
        ("time,a\n", "no rows of data"),
        ("a,b\n1,2\n".encode("utf-16-le"), "UTF-8"),
        ("time,value\n0,1 mV\n0.01,2 N\n", "one unit"),
    ],
    ids=lambda value: "" if len(value) > 40 else None,
)
def test_what_is_ambiguous_is_named(load, text, cause):
    with pytest.raises(nw.InputError, match=cause):
        load(text)
