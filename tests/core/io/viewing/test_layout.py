import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from neuroweft.io.settings import ImportSettings
from neuroweft.io.viewing.layout import LEFT_OUT, POOLED, layout_task
from neuroweft.io.viewing.signals import traces_of
from neuroweft.tasks import finish


def recording(path, channels, loud=None):
    noise = np.random.default_rng(len(channels)).normal(size=(1000, len(channels)))
    table = pd.DataFrame(noise, columns=channels).assign(time=np.arange(1000) / 100, marker=0)
    table.loc[100:700:200, "marker"] = [1, 2, 1, 2]
    if loud:
        table.loc[loud, channels[0]] = 500
    table.to_csv(path, index=False)
    return path


def test_windows_know_their_trials_across_files_and_past_rejections(tmp_path):
    files = (
        recording(tmp_path / "a.csv", ["x", "y"], 310),
        recording(tmp_path / "b.csv", ["y", "x"]),
    )
    settings = ImportSettings(files=files, window=(0, 1), reject=100, event_kinds=(1, 2))
    layout = finish(layout_task(settings, {}))
    assert [list(track.trials) for track in layout.tracks] == [[0, LEFT_OUT, 1, 2], [3, 4, 5, 6]]
    for track in layout.tracks:
        first = round(track.windows[2, 0] * 100)
        cut = layout.trials.data[track.trials[2], track.channels]
        assert_allclose(cut, track.recorded.read(first, first + 100))


def test_parts_of_pseudo_trials_keep_their_channels(tmp_path):
    files = recording(tmp_path / "a.csv", ["x", "y"]), recording(tmp_path / "b.csv", list("uvw"))
    settings = ImportSettings(files=files, window=(0, 1), combine="channels", event_kinds=(1, 2))
    layout = finish(layout_task(settings, {}))
    for track in layout.tracks:
        assert set(track.trials) == {POOLED}
        assert [layout.trials.channels[n][-1] for n in track.channels] == track.recorded.channels


def test_the_prepared_trace_is_what_the_first_trial_was_cut_from(tmp_path):
    path = recording(tmp_path / "a.csv", ["Cz", "Pz", "Oz"])
    steps = {"kind": "eeg", "high_pass": 0.1, "reference": "average", "event_kinds": (1, 2)}
    layout = finish(layout_task(ImportSettings(files=[path], window=(0, 1), **steps), {}))
    traces, times = traces_of(layout.tracks[0], after=True), 0.995 + np.arange(51) / 50
    finish(traces.detail_task(times, slice(0, 3)))
    expected = layout.trials.data[0].reshape(3, 50, 2).max(axis=2)
    assert_allclose(traces.columns(times, slice(0, 3))[1], expected, atol=1e-5)
