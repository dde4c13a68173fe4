"""Trials that share their data: copies, copies with a little noise, and windows that overlap."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from neuroweft.arrays import Array
from neuroweft.chunks import MOST_VALUES, TICK, slices
from neuroweft.data.trials import Trials
from neuroweft.stats.evidence import centred, narrowed, standardised
from neuroweft.stats.splits import first_rows
from neuroweft.stats.structure.sketch import Sketch
from neuroweft.tasks import Task

_FEWEST_COUNTS = 10
"""Fewer spikes than this may coincide by chance."""
_MOST_COMPARED, _DIMENSIONS, _FEWEST_DIMENSIONS = 5000, 32, 10
_NEIGHBOUR, _NEAR = 30, 0.15
_COMPARED_STEPS, _MOST_OVERLAPPING = 64, 200


@dataclass(frozen=True)
class Links:
    """``graph`` is (trial, trial), symmetric, and true where two trials share data."""

    graph: sparse.csr_array
    overlapping: bool = False

    def among(self, rows: Array) -> "Links":
        return Links(self.graph[rows][:, rows], self.overlapping)

    @property
    def count(self) -> int:
        """Of the trials that share data with another."""
        return int(np.count_nonzero(np.diff(self.graph.indptr)))

    def touching(self, marked: Array) -> Array:
        return self.graph @ marked

    def families(self, units: Array) -> Array:
        """Numbers for ``units`` that links have joined, in the order in which they first come."""
        rows = np.arange(len(units))
        alike = _graph(len(units), rows, first_rows(units)[units])
        return connected_components(self.graph + alike, directed=False)[1].astype(np.int64)


def no_links(n_trials: int) -> Links:
    return Links(sparse.csr_array((n_trials, n_trials), dtype=bool))


def links_task(trials: Trials, sketch: Sketch, codes: Array | None) -> Task[Links]:
    """``codes`` are the classes, if there are any."""
    telling = sketch.filled >= (3 if sketch.continuous else _FEWEST_COUNTS)
    overlaps = _shared_spans(trials)
    if not telling.any():
        return Links(overlaps, bool(overlaps.nnz))
    whole = np.hstack([sketch.means.reshape(len(telling), -1), sketch.course])
    exact = yield from _copies(whole, telling)
    near = yield from _near_copies(whole, telling, codes)
    if trials.origins["start"].isna().any():
        overlaps += yield from _overlaps(sketch)
    return Links(exact + near + overlaps, overlaps.nnz > exact.nnz)


def _graph(count: int, first: Array, second: Array) -> sparse.csr_array:
    apart = first != second
    ends = np.r_[first[apart], second[apart]], np.r_[second[apart], first[apart]]
    return sparse.csr_array((np.ones(len(ends[0]), bool), ends), shape=(count, count))


def _copies(whole: Array, telling: Array) -> Task[sparse.csr_array]:
    seen: dict[bytes, int] = {}
    rows, sources = np.flatnonzero(telling), []
    for part in slices(len(rows), MOST_VALUES / whole.shape[1]):
        sources += [seen.setdefault(whole[row].tobytes(), row) for row in rows[part]]
        yield TICK
    if len(seen) == 1:  # data that never changes gives nothing away
        return no_links(len(whole)).graph
    family = sparse.csr_array((np.ones(len(rows), bool), (rows, sources)), shape=(len(whole),) * 2)
    if np.bincount(sources).max() > 100:  # every pair of a huge family would fill the memory
        return _graph(len(whole), rows, np.array(sources))
    return _graph(len(whole), *(family @ family.T).nonzero())


def _near_copies(whole: Array, telling: Array, codes: Array | None) -> Task[sparse.csr_array]:
    """Trials of a class that lie far closer to each other than to their other neighbours."""
    rows, nothing = np.flatnonzero(telling), no_links(len(whole)).graph
    count = min(_DIMENSIONS, len(rows) // 4, whole.shape[1])
    if count < _FEWEST_DIMENSIONS or len(rows) > _MOST_COMPARED:
        return nothing
    classes = np.zeros(len(rows), int) if codes is None else codes[rows] + 1
    points = centred(narrowed(standardised(whole[rows]), 4 * _DIMENSIONS), classes)
    yield TICK
    spread, axes = np.linalg.eigh(points.T @ points)
    if (kept := np.flatnonzero(spread > 1e-6 * spread[-1])[-count:]).size < _FEWEST_DIMENSIONS:
        return nothing
    points = (points @ (axes[:, kept] / np.sqrt(spread[kept]))).astype(np.float32)
    lengths, rank, pairs = (points**2).sum(axis=1), min(_NEIGHBOUR, len(rows) // 3), []
    for part in slices(len(rows), MOST_VALUES / len(rows)):
        distances = lengths[part, None] + lengths - 2 * points[part] @ points.T
        usual = np.partition(distances, rank, axis=1)[:, rank, None]
        near = np.argwhere((distances < _NEAR * usual) & (classes[part, None] == classes))
        pairs.append(near + np.array([part.start, 0]))
        yield TICK
    graph = _graph(len(whole), *rows[np.concatenate(pairs)].T)
    return graph if Links(graph).count >= len(rows) / 10 else nothing


def _shared_spans(trials: Trials) -> sparse.csr_array:
    """Trials that were cut from the same stretch of a recording."""
    sources = trials.origins["source"].factorize()[0]
    starts, stops = (trials.origins[end].to_numpy(float) for end in ("start", "stop"))
    order, pairs = np.lexsort([starts, sources]), [np.empty((0, 2), int)]
    for ahead in range(1, _MOST_OVERLAPPING):
        first, later = order[:-ahead], order[ahead:]
        shared = stops[first] - starts[later] > 1e-6 * (stops - starts)[first]
        if not (shared := shared & (sources[first] == sources[later])).any():
            break
        pairs.append(np.c_[first, later][shared])
    return _graph(len(trials), *np.concatenate(pairs).T)


def _overlaps(sketch: Sketch) -> Task[sparse.csr_array]:
    """The same where origins are unknown: a trial whose first bins come again later in another.

    Steps from bin to bin are compared, since they do not depend on a baseline.
    """
    steps = np.diff(sketch.course, axis=1)
    count, n_steps = steps.shape
    if n_steps < 3:
        return no_links(count).graph
    tolerance = 2e-6 * np.abs(sketch.course).max(axis=1).mean()
    keys = steps[:, :-1] + 0.618 * steps[:, 1:]
    heads = np.argsort(keys[:, 0])
    starts, pairs = keys[heads, 0], []
    for part in slices(count, MOST_VALUES / 20 / n_steps):
        later = keys[part, 1:]
        nearest = heads[np.searchsorted((starts[1:] + starts[:-1]) / 2, later)]
        alike = (np.abs(later - keys[nearest, 0]) <= tolerance) & (np.abs(later) > tolerance)
        rows, lags = np.nonzero(alike)
        found = np.c_[rows + part.start, nearest[rows, lags], lags + 1]
        found = found[np.abs(steps[found[:, 0], found[:, 2]] - steps[found[:, 1], 0]) <= tolerance]
        variety = _shared_variety(steps, found, tolerance)
        pairs.append(found[variety >= (2 if sketch.continuous else _FEWEST_COUNTS), :2])
        yield TICK
    graph = _graph(count, *np.concatenate(pairs).T)
    return graph if Links(graph).count >= count / 10 else no_links(count).graph


def _shared_variety(steps: Array, found: Array, tolerance: float) -> Array:
    """For each (trial, later trial, lag), how many sizes of step they share, if all agree."""
    trial, later, lag = found.T[..., None]
    ahead = np.minimum(np.arange(_COMPARED_STEPS), steps.shape[1] - 1 - lag)
    agree = (np.abs(steps[trial, lag + ahead] - steps[later, ahead]) <= tolerance).all(axis=1)
    sizes = np.sort(np.abs(steps[later, ahead]), axis=1)
    return agree * (np.diff(sizes, axis=1, prepend=0) > tolerance).sum(axis=1)
