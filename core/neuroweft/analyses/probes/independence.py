"""Samples that depend on each other make unrelated channels look related. The remedies."""

import numpy as np
from scipy.optimize import brentq

from neuroweft.analyses.probes.fitting import trial_folds
from neuroweft.analyses.shared.by_class import mean_and_spread
from neuroweft.analyses.shared.related import Related, related_trials
from neuroweft.arrays import Array
from neuroweft.chunks import by_rows, summed, taken
from neuroweft.data.trials import Trials
from neuroweft.findings import Caveat
from neuroweft.recipe import Recipe
from neuroweft.stats.columns import suggest_label
from neuroweft.stats.evidence import LIKELY, activity_of, dependence
from neuroweft.stats.scores import FEWEST_UNITS
from neuroweft.stats.splits import runs_of
from neuroweft.stats.structure.copies import no_links
from neuroweft.stats.structure.drift import drifts
from neuroweft.stats.structure.order import recorded_order
from neuroweft.tasks import Task

_FOLDS = 5
_FEWEST_PAIRS = 3
_TRACY_WIDOM_99 = 2.02


def independent_samples(
    samples: Array, trials: Trials, recipe: Recipe
) -> Task[tuple[Array, Array, tuple[Caveat, ...]]]:
    """(row, window, channel) free of drift and of groups' offsets, their folds, and what was done.

    Held-out trials share both with the others, so cross-validation alone does not see through them.
    """
    related, seed, caveats = (yield from related_trials(trials, recipe)), recipe.random_state, []
    levels = yield from by_rows(lambda block: mean_and_spread(block.swapaxes(0, 1))[0], samples)
    activity, nothing = activity_of(levels), no_links(len(trials))
    place = np.argsort(recorded_order(trials, recipe.decoding, activity, nothing)[0])
    groups = [_distinct(rows[np.argsort(place[rows])], levels) for rows in related.groups]
    pairs = np.vstack([rows[: len(rows) // 2 * 2].reshape(-1, 2) for rows in groups])
    order = np.concatenate(groups)
    if len(pairs) >= _FEWEST_PAIRS and dependence(activity[order], order * 0, order * 0) > LIKELY:
        label = recipe.decoding.label or suggest_label(trials)
        if label in (None, related.column) or not _merely_sorted(
            activity[order], trials.classes(str(label))[0][order] + 1
        ):
            differences = yield from taken(samples, pairs[:, 1])
            differences -= yield from taken(samples, pairs[:, 0])
            stretches = np.arange(len(pairs)) * _FOLDS // len(pairs)
            return differences, stretches, (_differenced(related),)
        text = (
            f"The trials are sorted by “{label}”. Differences between its classes were taken for "
            "signal, since there is little drift within them."
        )
        caveats.append(Caveat("limit", "order", text, column=label))
    units = np.arange(len(samples))
    if related.together and len(related.members) >= FEWEST_UNITS:
        units = np.unique(related.units, return_inverse=True)[1]
        text = f"The {related.count} were held out whole."
        caveats.append(Caveat("precaution", "groups", text, column=related.column))
    return samples, trial_folds(units.max() + 1, seed)[units], tuple(caveats)


def _distinct(rows: Array, levels: Array) -> Array:
    """Without empty trials and copies of the one before, whose differences would say nothing."""
    rows = rows[~np.isnan(levels[rows]).all(axis=1)]
    return rows[np.diff(np.nan_to_num(levels[rows]), axis=0, prepend=np.nan).any(axis=1)]


def _merely_sorted(activity: Array, classes: Array) -> bool:
    """Whether each class comes in one run, and no drift could explain how they differ."""
    runs = runs_of(classes)
    return 1 < runs[-1] + 1 == len(np.unique(classes)) and not drifts(activity, classes, runs)


def _differenced(related: Related) -> Caveat:
    within = f" of the same “{related.column}”" if related.column else ""
    return Caveat(
        "precaution",
        "order",
        f"Neighbouring trials{within} are alike, as with drift, offsets or sorted classes, which "
        "would pass for shared dimensions. So the samples were the differences within pairs of "
        "neighbours, held out in stretches. What changes only slowly, or is the same in every "
        "trial, is not counted.",
        "Only changes from one trial to the next were counted.",
        related.column,
    )


def spectrum(samples: Array, channels: Array, spreads: Array, shared: Array) -> Task[Array]:
    """The power of the noise at each frequency over a trial's windows, with a mean of one.

    The noise is in units of ``spreads``, without the mean trial or the (channel, axis) ``shared``.
    """
    rows = np.arange(len(samples))

    def totals(block: Array) -> Array:
        return np.stack([np.nansum(block, 0, float), (~np.isnan(block)).sum(axis=0)])

    def power(block: Array) -> Array:
        scores = np.nan_to_num(block - course)[..., channels] / spreads
        scores -= scores @ shared @ shared.T
        return np.square(np.abs(np.fft.fft(scores, axis=1))).sum(axis=(0, 2))

    sums, counts = yield from summed(totals, samples, rows)
    course = sums / np.maximum(counts, 1)
    total = (yield from summed(power, samples, rows)) + 1e-12
    return total / total.mean()


def noise_ratio(n_samples: int, n_channels: int, power: Array) -> float:
    """The largest principal variance, over the mean, that noise passes once in a hundred times.

    The noise has this `spectrum`. If that is flat, the edge itself is (1 + √(d/n))².
    """
    shape = n_channels / n_samples

    def terms(at: float) -> Array:
        return power * at / (1 - power * at)

    at = brentq(lambda at: np.mean(terms(at) ** 2) - shape, 0, (1 - 1e-9) / power.max())
    edge = (shape + terms(at).mean()) / at
    scatter = np.cbrt((shape + np.mean(terms(at) ** 3)) / n_samples**2) / at
    return float(edge + _TRACY_WIDOM_99 * scatter)
