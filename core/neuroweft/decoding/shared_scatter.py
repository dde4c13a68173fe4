"""A curve whose features owe nothing to training, window by window and all folds at once.

Each fold then trains on the other folds' test trials as they are. So their scatter is worked out
once and added up, in a quarter of the time. No sum holds a fold's own test trials.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import takewhile

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding.cholesky import scatter_of
from neuroweft.decoding.plan import Plan
from neuroweft.decoding.readout import Centred, Readout
from neuroweft.decoding.search import no_search
from neuroweft.decoding.validation import Tested
from neuroweft.decoding.whitening import fits_single_precision
from neuroweft.findings import Findings
from neuroweft.parallel import gather
from neuroweft.stats import scores
from neuroweft.tasks import Task

_FEWEST_FEATURES = 128
_MOST_ENTRIES = 50_000_000


def applies(plan: Plan) -> bool:
    candidate, folds = plan.candidates[0], plan.design.folds
    n_features = plan.values[candidate.smoothing][0, 0].size
    tested = np.sort(plan.design.tested)
    return (
        not (plan.searches or candidate.sizes or candidate.scaling or plan.reads_across)
        and plan.decoder.shrinks
        and plan.design.confounds is None
        and fits_single_precision(plan.shrinkages[0], n_features)
        and _FEWEST_FEATURES <= n_features <= min(len(fold.train) for fold in folds)
        and len(folds) * n_features**2 <= _MOST_ENTRIES
        and all(np.array_equal(np.sort(np.r_[each.train, each.test]), tested) for each in folds)
        and not plan.has_gaps
    )


def run_folds(plan: Plan, describe: Callable[[list[Tested]], Findings]) -> Task[list[Tested]]:
    """What `validation.run_folds` gives. ``describe`` sees every fold's first few windows."""
    folds, values = plan.design.folds, plan.values[plan.candidates[0].smoothing]
    features = values.reshape(*values.shape[:2], -1)
    trained = [np.concatenate([f.test for f in folds if f is not fold]) for fold in folds]
    readouts = [
        Readout(plan.decoder, features, plan.targets().of(rows), plan.shrinkages[0], tuned=False)
        for rows in trained
    ]

    def one_window(window: int) -> Task[list[Array]]:
        raw = [features[fold.test, window, None] for fold in folds]
        parts, outputs = list[Centred](), list[Array]()
        for trials in raw:
            part = Centred.of(trials.copy())
            scatter = yield from scatter_of(part.features.swapaxes(0, 1))
            parts.append(replace(part, scatter=scatter))
        for own, readout in enumerate(readouts):
            yield from readout.teach(
                _joined(parts[:own] + parts[own + 1 :], raw[own]),
                np.array([window]),
                [(np.zeros(1, int), readout.targets)],
                lambda batch: outputs.append(batch.outputs()[0, :, 0]),
            )
        return outputs

    def tested(done: Mapping[int, list[Array]]) -> list[Tested]:
        ready = [done[window] for window in takewhile(done.__contains__, range(len(done)))]
        first, search = np.zeros(len(ready), int), no_search(plan, 1)
        by_fold = [np.stack(each, axis=1) for each in zip(*ready, strict=True)]
        predicted = [scores.predictions(each, len(plan.design.classes)) for each in by_fold]
        return [
            Tested(fold, [()], search, first, first, *found)
            for fold, *found in zip(folds, predicted, by_fold, strict=True)
        ]

    def so_far(done: Mapping[int, list[Array]]) -> Findings:
        return describe(tested(done)) if 0 in done else Findings()

    tasks = [one_window(window) for window in range(plan.n_windows)]
    outputs = yield from gather(tasks, "Window", parallel=plan.parallel, describe=so_far)
    return tested(dict(enumerate(outputs)))


def _joined(parts: list[Centred], test: Array) -> Centred:
    """The parts and then the test trials, about the mean of the parts."""
    origin, sizes = parts[0].centre, np.array([len(part.features) for part in parts])
    shifts = np.concatenate([part.centre - origin for part in parts])
    middle = np.average(shifts, axis=0, weights=sizes).astype(np.float32)
    shifts -= middle
    scatter = ((shifts.T * sizes.astype(np.float32)) @ shifts)[None]
    features = np.empty((sizes.sum() + len(test), *origin.shape), np.float32)
    *places, last = np.split(features, sizes.cumsum())
    for part, shift, place in zip(parts, shifts, places, strict=True):
        scatter += part.scatter
        np.add(part.features, shift, out=place)
    np.subtract(test, origin + middle, out=last)
    deviation = np.sqrt(np.einsum("wii->wi", scatter) / sizes.sum())
    return Centred.steadied(features, origin + middle, deviation, scatter)
