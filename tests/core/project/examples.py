"""A hand-made run with every kind of value, and a strict comparison."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import pandas as pd

from neuroweft.data.trials import Trials
from neuroweft.findings import Findings, Frames, Page
from neuroweft.project.saving import Run
from neuroweft.recipe import Recipe
from neuroweft.simulate import simulate
from tests.core.export.gallery import ODD_NAMES, gallery


def odd_trials(seed=0):
    trials = simulate(
        "emg", shape=(48, len(ODD_NAMES), 20), n_spatial=2, n_temporal=2, random_state=seed
    ).trials
    codes, _ = trials.classes("direction")
    return trials.replace(channels=ODD_NAMES, table={"<b>x</b>": np.array(ODD_NAMES)[codes]})


def odd_run():
    figures = gallery()
    findings = Findings(
        sentence="Decoded <b>x</b> & a$b$ at 97%.",
        pages=(
            Page(
                "Modules",
                figures[:2],
                Frames("Model", ("1", "2"), (figures[2:5], figures[5:]), 1, together=True),
            ),
        ),
        notes=("上腕二頭筋 was left out.",),
        summary={"accuracy": 0.97, "p_value": float("nan"), "interval": (0.9, 1), "n": np.int64(3)},
        tables={
            "predictions": {
                "trial": np.arange(1, 9),
                "=name": np.array(ODD_NAMES),
                "score": np.array([0.1, 1 / 3, np.nan, -2, 1e-13, 5, 6, 7]),
                "right": np.arange(8) % 2 == 0,
            }
        },
        arrays={
            "spatial_modules": np.eye(2, 8, dtype=np.float32),
            "coefficients": np.arange(1200.0).reshape(200, 3, 2),
        },
        methods="Modules were fitted (Delis et al. 2014).",
        references=("Delis et al. (2014).",),
    )
    settings = (("Decoding", "Label", "<b>x</b>"),)
    recipe = Recipe.checked({"decoding": {"label": "<b>x</b>", "group": None}})
    finished = "2025-01-02T03:04:05+00:00"
    return Run(
        '=1+1 "it\'s"',
        recipe,
        findings,
        odd_trials(),
        "analysis",
        finished,
        {"Neuroweft": "0.1.0"},
        settings,
    )


def assert_identical(left, right):
    assert type(left) is type(right)
    if isinstance(left, pd.DataFrame):
        pd.testing.assert_frame_equal(left, right, check_exact=True)
    elif isinstance(left, Trials) or dataclasses.is_dataclass(left):
        assert_identical(vars(left), vars(right))
    elif isinstance(left, Mapping):
        assert_identical(list(left.items()), list(right.items()))
    elif isinstance(left, list | tuple):
        for one, other in zip(left, right, strict=True):
            assert_identical(one, other)
    elif isinstance(left, np.ndarray | np.generic | float):
        np.testing.assert_array_equal(left, right, strict=True)
    else:
        assert left == right
