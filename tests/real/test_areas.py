import runpy

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import neuroweft as nw

pytestmark = pytest.mark.slow

SELECTION = {
    "derived": [{"name": "right", "how": "above", "columns": "contrast_right"}],
    "trials": [{"column": "feedback_type", "values": 1}],
    "channels": [{"column": "firing rate", "low": 1, "computed": True}],
}


def test_midbrain_and_visual_cortex_beat_the_auditory_thalamus(recordings, tmp_path):
    data = {"files": [str(recordings / "areas/session3.rds")], "axes": ("channel", "time")}
    recipe = nw.Recipe(
        analysis="over_time",
        data=data,
        selection=SELECTION,
        model={"kind": None},
        decoding={"label": "right", "permutations": 0},
    )
    trials = nw.load(**data)
    each = nw.for_each(trials, recipe, "brain_area", draws=2)
    sizes = trials.channel_table["brain_area"][trials.data.mean(axis=(0, 2)) >= 0.01].value_counts()
    assert {*each.left_out} == {*sizes.index[sizes < 20]} == {"LP", "SPF", "root"}
    assert each.n_channels == sizes[sizes >= 20].min()
    pairs = {(pair.first, pair.second): pair for pair in each.differences}
    for area in "MRN", "VISp":
        assert each.results[area].accuracy.max() > each.results["MG"].accuracy.max() + 0.15
        assert pairs["MG", area].p[np.argmax(each.results[area].accuracy)] <= 0.01
    again = runpy.run_path(nw.export_script(each, tmp_path / "again.py")[0])["findings"]
    assert_array_equal(again.measures[0].values, each.findings().measures[0].values)
    assert again.sentence == each.findings().sentence
