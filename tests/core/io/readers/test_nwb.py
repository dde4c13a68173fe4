"""NWB files as pynwb writes them, with the parts that labs use."""

from datetime import UTC, datetime

import h5py
import numpy as np
import pynwb
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pynwb import TimeSeries, behavior, ecephys, misc, ophys
from pynwb.testing.mock.ophys import mock_PlaneSegmentation

import neuroweft as nw
from neuroweft.io.readers.formats import read
from neuroweft.tasks import finish
from tests.format_samples import COUNTS, LABELS, ONSETS, SIGNAL, TRAINS, TRIALS, write_nwb


def electrodes(file, count):
    group = file.create_electrode_group("g", "g", "g", file.create_device("d"))
    for _ in range(count):
        file.add_electrode(group=group, location="cortex")
    return file.create_electrode_table_region(list(range(count)), "all")


def signal_with(path, fill):
    """A file with no trials table."""
    file = pynwb.NWBFile("test", "test", datetime(2020, 1, 1, tzinfo=UTC))
    file.add_acquisition(TimeSeries(name="signal", data=SIGNAL.T, unit="millivolts", rate=100.0))
    fill(file)
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.nwb"


def test_each_unit_has_its_own_observed_times(path):
    def fill(file):
        file.add_unit(spike_times=TRAINS[0] / 1000, obs_intervals=[[0.0, 4.7]])
        file.add_unit(spike_times=TRAINS[1] / 1000, obs_intervals=np.empty((0, 2)))
        file.add_unit(spike_times=[], obs_intervals=np.empty((0, 2)))
        file.add_invalid_time_interval(2.2, 2.3)

    write_nwb(path, fill)
    expected = COUNTS.astype(float)
    expected[4:, 0] = expected[:, 2] = np.nan
    trials = nw.load(path, bin_width=0.1)
    assert_array_equal(trials.data, np.delete(expected, 1, 0))
    assert list(trials.table["label"]) == [LABELS[0], *LABELS[2:]]


def test_units_under_processing(path):
    def fill(file):
        units = misc.Units(name="sorted")
        for train in TRAINS:
            units.add_unit(spike_times=train / 1000)
        file.create_processing_module("ecephys", "spikes").add(units)

    write_nwb(path, fill)
    assert_array_equal(nw.load(path, bin_width=0.1).data, COUNTS)


def test_spike_event_series_are_spikes(path):
    def fill(file):
        region = electrodes(file, 1)
        for name, train in zip("abc", TRAINS, strict=True):
            shapes, times = np.ones((len(train), 1, 32)), train / 1000
            file.add_acquisition(
                ecephys.SpikeEventSeries(
                    name=name, data=shapes, timestamps=times, electrodes=region
                )
            )

    write_nwb(path, fill)
    assert_array_equal(nw.load(path, bin_width=0.1).data, COUNTS)


def test_conversion_offset_and_channel_conversion(path):
    stored = (SIGNAL.T * 4 + 32768).astype(np.uint16)

    def fill(file):
        scale = {"conversion": 2e-7, "offset": -0.004, "channel_conversion": [1.0, 0.5, 4.0]}
        region = electrodes(file, 3)
        file.add_acquisition(
            ecephys.ElectricalSeries(
                name="lfp", data=stored, electrodes=region, rate=100.0, **scale
            )
        )

    write_nwb(path, fill)
    with pynwb.NWBHDF5IO(path) as io:
        volts = io.read().acquisition["lfp"].get_data_in_units()
    trials = nw.load(path, cut="whole")
    assert_allclose(trials.data[0], volts.T, atol=1e-8)
    assert trials.unit == "V"


@pytest.mark.parametrize("rates", [(100, 50), (40, 100), (100, 90)])
def test_a_change_of_rate_keeps_each_sample_at_its_time(path, rates):
    clock = np.append(np.arange(0, 4.8, 1 / rates[0]), np.arange(4.8, 10, 1 / rates[1]))
    clock = clock[(clock < 7.1) | (clock > 7.3)]
    series = TimeSeries(name="ramp", data=np.c_[clock, -clock], unit="a.u.", timestamps=clock)
    write_nwb(path, lambda file: file.add_acquisition(series))
    data = nw.load(path).data[:, 0]
    moments = ONSETS[:, None] + np.arange(50) / 100
    assert np.isnan(data[6, 12:29]).all()
    assert_allclose(np.delete(data, 6, 0), np.delete(moments, 6, 0), atol=1e-6)


@pytest.mark.parametrize("rate", [30, 400])
def test_rounded_times_are_no_change_of_rate(path, rate):
    clock = np.round(np.arange(10 * rate) / rate, 3)
    values = np.random.default_rng(0).normal(size=(len(clock), 2))
    series = TimeSeries(name="x", data=values, unit="a.u.", timestamps=clock)
    write_nwb(path, lambda file: file.add_acquisition(series))
    assert_array_equal(nw.load(path, cut="whole").data[0], values.T)


@pytest.mark.parametrize("planes", [{"plane0": [0, 1], "plane1": [2]}, {"plane0": [0, 1, 2]}, {}])
def test_the_export_of_suite2p(path, planes):
    """Without planes, it is the old export, which stored cells × time."""

    def fill(file):
        table = mock_PlaneSegmentation(n_rois=3, nwbfile=file)
        table.add_column("iscell", "verdicts", np.array([[1, 0.9], [0, 0.2], [1, 0.7]]))
        traces = {"Deconvolved": SIGNAL**2, "Fluorescence": SIGNAL, "Neuropil": SIGNAL * 0 + 10}
        for name, values in traces.items():
            container = file.processing["ophys"].add(ophys.Fluorescence(name=name))
            for plane, rows in (planes or {name: [0, 1, 2]}).items():
                container.create_roi_response_series(
                    name=plane,
                    data=values[rows].T if planes else values,
                    rois=table.create_roi_table_region("some", rows),
                    unit="lumens",
                    rate=100.0,
                )

    if planes:
        write_nwb(path, fill)
    else:
        with pytest.warns(UserWarning, match="dimension"):
            write_nwb(path, fill)
    trials = nw.load(path, preset="calcium", delta_f=False)
    assert_allclose(trials.data, TRIALS[:, [0, 2]] - 7, atol=1e-5)
    assert list(trials.channel_table["probability"]) == [0.9, 0.7]


def core_table(file):
    table = pynwb.event.EventsTable(name="cues", description="cues")
    table.add_column("label", "the side")
    for onset, label in zip(ONSETS, LABELS, strict=True):
        table.add_row(timestamp=onset, label=label)
    file.add_events_table(table)


def annotations(file):
    file.add_acquisition(misc.AnnotationSeries(name="cues", data=LABELS, timestamps=ONSETS))


def behavioural(file):
    sides = [float(label == "right") for label in LABELS]
    series = TimeSeries(name="cues", data=sides, unit="n/a", timestamps=ONSETS)
    file.create_processing_module("behavior", "b").add(behavior.BehavioralEvents(series))


def intervals(file):
    codes = np.array([[1 + (label == "right")] for label in LABELS]) * [1, -1]
    times = ONSETS[:, None] + [0, 0.5]
    file.add_stimulus(
        misc.IntervalSeries(name="cues", data=codes.ravel(), timestamps=times.ravel())
    )


@pytest.mark.parametrize(
    ("fill", "event", "column"),
    [
        (core_table, "timestamp", "label"),
        (annotations, "onset", "label"),
        (behavioural, "onset", "value"),
        (intervals, "start_time", "type"),
    ],
)
@pytest.mark.filterwarnings("ignore:.* is deprecated")
def test_events_in_every_form(path, fill, event, column):
    trials = nw.load(signal_with(path, fill), events=f"cues/{event}", window=(0, 0.5))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table[column].factorize()[0]) == [0, 1, 1, 0] * 2
    assert trials.unit == "mV"


def test_overlapping_intervals_end_by_their_type(path):
    series = misc.IntervalSeries(
        name="i", data=[1, 2, -1, -2, 1], timestamps=np.array([1.0, 2, 3, 5, 6])
    )
    (table,) = finish(read(signal_with(path, lambda file: file.add_stimulus(series)))).tables
    assert_array_equal(table.frame, [[1, 3, 1], [2, 5, 2], [6, np.nan, 1]])


def test_the_events_extension(path):
    signal_with(path, lambda _: None)
    with h5py.File(path, "r+") as file:
        for name, kind in ("licks", "Events"), ("cues", "LabeledEvents"):
            file[f"acquisition/{name}/timestamps"] = ONSETS
            file[f"acquisition/{name}"].attrs["neurodata_type"] = kind
        file["acquisition/cues/data"] = np.uint8([label == "right" for label in LABELS])
        file["acquisition/cues/data"].attrs["labels"] = ["left", "right"]
        file.copy("acquisition/cues", "acquisition/pulses")
        file["acquisition/pulses/data"][0] = 55
        table = file.create_group("analysis/marks")
        table.attrs["colnames"] = ["event_times", "label"]
        table["label"], table["event_times_index"] = ["odd", "even"], [4, 8]
        table["event_times"] = np.append(ONSETS[::2], ONSETS[1::2])
    found = {table.name: table.frame for table in finish(read(path)).tables}
    assert list(found["licks"]["onset"]) == list(ONSETS)
    assert list(found["cues"]["label"]) == LABELS
    assert list(found["pulses"]["label"]) == ["55", *LABELS[1:]]
    assert list(found["marks"].sort_values("event_times")["label"]) == ["odd", "even"] * 4


def test_series_that_cannot_be_read_are_named_and_spare_the_rest(path):
    movie = TimeSeries(name="movie", data=np.zeros((9, 4, 4)), unit="a.u.", rate=1.0)
    signal_with(path, lambda file: file.add_acquisition(movie))
    with h5py.File(path, "r+") as file:
        file["acquisition/linked/timestamps"] = ONSETS
        file["acquisition/linked/data"] = h5py.ExternalLink("absent.h5", "data")
        file["acquisition/short/timestamps"], file["acquisition/short/data"] = ONSETS, np.ones(5)
    contents = finish(read(path))
    assert list(contents.sources) == ["acquisition/signal"]
    assert set(contents.unreadable) == {"acquisition/linked", "acquisition/short"}
    assert "acquisition/movie" in " ".join(contents.notes)


def test_irregular_behaviour_keeps_its_own_times(path):
    clock = np.cumsum(np.random.default_rng(0).exponential(0.005, 2000))

    def fill(file):
        file.add_unit(spike_times=TRAINS[0] / 1000)
        place = behavior.SpatialSeries(name="x", data=clock, reference_frame="-", timestamps=clock)
        file.add_acquisition(place)

    write_nwb(path, fill)
    means = [clock[(clock >= onset) & (clock < onset + 0.5)].mean() for onset in ONSETS]
    assert_allclose(nw.load(path, bin_width=0.5).behaviour["x"][:, 0], means)
