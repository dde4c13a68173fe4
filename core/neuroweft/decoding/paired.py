"""Is one run better than another? A paired test on the same held-out trials."""

from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.figures import palette
from neuroweft.figures.spec import Axis, Figure, Layer, Line, Points, Rule
from neuroweft.findings import Caveat, Dimension, Findings, Measure, Page, Result
from neuroweft.stats import scores
from neuroweft.stats.scores import Outcome
from neuroweft.stats.significance import LEVEL, p_value, sign_flips
from neuroweft.stats.splits import renumbered
from neuroweft.wording import p_words, percent

_FLIPS, _FEWEST_PAIRED = 1999, 6
_NEEDED = ("trial", "fold", "held_out_unit", "actual")


def paired_difference(outcome: Outcome, partners: Array) -> Array:
    """A two-sided p for each column's score against its partner column's.

    Under the null hypothesis either could have made a held-out unit's predictions, so the
    difference within each unit could as well have the other sign. The flips are widened, since
    folds share training trials and the differences are not independent.
    """
    gains = outcome.gains.astype(float)
    weighted = scores.shares(outcome.actual[None], outcome.n_classes).T * (
        gains - gains[:, partners]
    )
    units, p_values = renumbered(outcome.units), []
    for column in weighted.T:
        differences = np.bincount(units, column)
        differences = differences[np.abs(differences) > 1e-12]
        flips = sign_flips(len(differences), _FLIPS, np.random.default_rng(0))
        null = np.abs(flips @ differences) * np.sqrt(scores.SHARED_TRAINING)
        p_values.append(p_value(abs(differences.sum()), null))
    return np.array(p_values)


def too_few_to_pair(outcome: Outcome) -> tuple[Caveat, ...]:
    count = len(np.unique(outcome.units))
    text = f"With {count} held-out groups or blocks, no difference can reach p = 0.05."
    return (Caveat("limit", "groups", text),) if count < _FEWEST_PAIRED else ()


@dataclass(frozen=True)
class PairedTest(Result):
    """``outcome`` has a column for each of the two runs.

    corrected : the p to report in place of its own, where it is one test of several
    """

    names: tuple[str, str]
    outcome: Outcome
    folds: Array
    corrected: float | None = None

    @property
    def difference(self) -> float:
        """The first run's score less the second's."""
        return float(self.outcome.score[0] - self.outcome.score[1])

    @property
    def p_value(self) -> float:
        return self.corrected or float(paired_difference(self.outcome, np.array([1, 0]))[0])

    def findings(self) -> Findings:
        classes, p = self.outcome.n_classes, self.p_value
        n_units = len(np.unique(self.outcome.units))
        units = "trials" if n_units == len(self.folds) else "groups or blocks"
        first, second = (
            f"“{name}” ({f'{percent(score)}%' if classes else f'R² = {score:.2f}'})"
            for name, score in zip(self.names, self.outcome.score, strict=True)
        )
        verdict = "better than" if self.difference > 0 else "worse than"
        verdict = verdict if p <= LEVEL else "not significantly differently from"
        measure = Measure.score(
            classes, self.outcome.score, Dimension("run", "Run", np.array(self.names))
        )
        return Findings(
            sentence=(
                f"{first} decodes {verdict} {second}: {p_words(p)}, "
                f"paired over {n_units:,} {units}."
            ),
            pages=(Page("Decoding", (self._figure(measure),)),),
            caveats=too_few_to_pair(self.outcome),
            summary={"difference": self.difference, "p_value": p},
            tables={"runs": {"run": np.array(self.names), measure.name: self.outcome.score}},
            measures=(measure,),
            methods=(
                "The two analyses were compared on the same held-out trials by a two-sided "
                f"permutation test that flips the sign of their difference within {units}. The "
                "flips’ variance was raised by half, because folds share their training trials."
            ),
        )

    def _figure(self, measure: Measure) -> Figure:
        outcome, x = self.outcome, np.arange(2.0)
        factor = measure.factor
        by_fold = Outcome(
            outcome.actual, outcome.predicted, self.folds, outcome.n_classes
        ).by_unit()
        layers: list[Layer] = [Line(x, factor * y, "Each fold", palette.MUTED) for y in by_fold]
        ends = outcome.interval()
        low, high = (None, None) if ends is None else factor * np.array(ends)
        layers.append(Points(x, factor * outcome.score, "All trials", palette.ACCENT, low, high))
        layers.append(Rule(factor * (measure.chance or 0), "Chance"))
        return Figure(
            "Paired comparison",
            Axis("Run", self.names, (-0.5, 1.5)),
            measure.axis,
            tuple(layers),
            id="paired",
        )


def compare_runs(
    first: Findings, second: Findings, names: tuple[str, str] = ("First", "Second")
) -> PairedTest:
    """Test two runs of “Decode” against each other, from their tables of predictions.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(60, 8, 10)).trials
    >>> found = nw.decode(trials, "direction", model=None, permutations=0).findings()
    >>> compare_runs(found, found).p_value
    1.0
    """
    if reason := comparison_obstacle(first, second):
        raise InputError(reason)
    one, other = first.tables["predictions"], second.tables["predictions"]
    values, n_classes = np.stack([one["actual"], one["predicted"], other["predicted"]], 1), 0
    if first.summary["n_classes"]:
        classes, codes = np.unique(values.astype(str), return_inverse=True)
        values, n_classes = codes.reshape(values.shape), len(classes)
    wider = min(one, other, key=lambda table: len(np.unique(table["held_out_unit"])))
    outcome = Outcome(values[:, 0], values[:, 1:], np.asarray(wider["held_out_unit"]), n_classes)
    return PairedTest(names, outcome, np.asarray(wider["fold"]))


def comparison_obstacle(first: Findings, second: Findings) -> str | None:
    """Why two runs cannot be paired, if so."""
    one, other = (findings.tables.get("predictions", {}) for findings in (first, second))
    if not all(column in table for table in (one, other) for column in _NEEDED):
        return "A paired test needs two runs of “Decode”, which keep each trial's prediction."
    trials, folds, units, labels = (np.array_equal(one[name], other[name]) for name in _NEEDED)
    # The design check may find drift or copies in one recording only, and split it otherwise.
    checked_apart = not units and first.summary["held_out"] is second.summary["held_out"] is None
    if not (trials and labels and ((folds and units) or checked_apart)):
        return (
            "The two runs were not tested on the same trials and folds. Run both with the same "
            "label, held-out column, folds and random seed."
        )
    return None
