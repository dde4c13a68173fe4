"""Several runs' scores and curves side by side, and their test across a study's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from neuroweft.arrays import Array
from neuroweft.figures.palette import ACCENT, CONTRAST, MUTED, colours
from neuroweft.figures.spec import Axis, Bars, Figure, Layer, Line, Points, Rule
from neuroweft.stats.significance import sign_flips
from neuroweft.stats.structure.wording import CONFOUNDING
from neuroweft.study.members import Member
from neuroweft.wording import percent

_MOST_FLIPS = 9999


@dataclass(frozen=True)
class Scores:
    """One measure of the members that have it.

    values : (member,) or, for curves at ``times``, (member, time)
    """

    key: str
    members: tuple[Member, ...]
    values: Array
    times: Array | None = None

    @property
    def chance(self) -> Array:
        """NaN for the R² of a fit, which has none."""
        return self.column("chance")

    @property
    def decoded(self) -> bool:
        return not np.isnan(self.chance).any()

    @property
    def factor(self) -> int:
        return 100 if self.key == "accuracy" else 1

    @property
    def measure(self) -> str:
        return "balanced accuracy" if self.key == "accuracy" else "R²"

    @property
    def axis(self) -> Axis:
        if self.key == "accuracy":
            return Axis("Balanced accuracy (%)")
        return Axis("R² of held-out trials" if self.decoded else "R² about the grand mean")

    def column(self, key: str) -> Array:
        return np.array([member.summary.get(key) for member in self.members], dtype=float)

    def words(self, value: float) -> str:
        return f"{percent(value)}%" if self.key == "accuracy" else f"{value:.2f}"

    def against_chance(self) -> tuple[Array, Array]:
        """The mean lead over chance, and the same with the members' signs flipped: (flip, …)."""
        floors = [self._floor(*each) for each in zip(self.members, self.chance, strict=True)]
        leads = np.array([each - floor for each, floor in zip(self.values, floors, strict=True)])
        leads = leads.reshape(self.values.shape)
        flips = sign_flips(len(leads), _MOST_FLIPS, np.random.default_rng(0))
        return leads.mean(axis=0), flips @ leads / len(leads)

    def _floor(self, member: Member, chance: float) -> Array | float:
        """What the member would score with nothing to find: a trend may lift that above chance."""
        usual = member.by_design
        if usual is None or not any(each.topic in CONFOUNDING for each in member.caveats):
            return chance
        if member.curve is not None and self.times is not None:
            usual = usual[np.isin(member.curve.times.round(9), self.times)]
        return np.maximum(usual, chance)

    def figure(self, heading: str) -> Figure:
        """A bar for each member."""
        x, chance = np.arange(len(self.members)), self.factor * self.chance
        low, high, plain = (
            self.factor * self.column(key)
            for key in ("interval_low", "interval_high", f"{self.key}_without_modules")
        )
        layers: list[Layer] = [Bars(x, self.factor * self.values, "", ACCENT, low, high)]
        if not np.isnan(plain).all():
            layers.append(Points(x + 0.22, plain, "Without modules", CONTRAST))
        if self.decoded:
            layers.append(
                Points(x - 0.22, chance, "Chance", MUTED)
                if np.ptp(chance)
                else Rule(chance[0], "Chance")
            )
        title = f"Decoding by {heading.lower()}" if self.decoded else f"Fit by {heading.lower()}"
        title += "" if np.isnan(low).all() else ", with 95% interval"
        names = Axis(heading, tuple(member.name for member in self.members))
        return Figure(title, names, self.axis, tuple(layers))

    def curve_figure(self, title: str, layers: Sequence[Layer]) -> Figure:
        chance = Rule(
            self.factor * float(self.chance.mean()),
            "Mean chance" if np.ptp(self.chance) else "Chance",
        )
        time = Axis(f"End of the window ({self.members[0].time_unit})")
        return Figure(title, time, self.axis, (*layers, chance))


def scores_of(members: Sequence[Member]) -> Scores | None:
    """The headline measure: of decoding where any member decoded whole trials, else of the fit."""
    whole = [member for member in members if member.curve is None]
    decoded = [member for member in whole if "chance" in member.summary]
    for key in ("accuracy", "r2"):
        if having := tuple(each for each in decoded or whole if each.summary.get(key) is not None):
            return Scores(key, having, np.array([each.summary[key] for each in having]))
    return None


def curves_of(members: Sequence[Member]) -> Scores | None:
    """The curves at the times that all have. Interpolating would borrow from later times."""
    having = [(member, member.curve) for member in members if member.curve is not None]
    having = [(member, curve) for member, curve in having if curve.key == having[0][1].key]
    if not having or not len(
        times := reduce(np.intersect1d, (c.times.round(9) for _, c in having))
    ):
        return None
    values = [curve.values[np.isin(curve.times.round(9), times)] for _, curve in having]
    return Scores(having[0][1].key, tuple(member for member, _ in having), np.array(values), times)


def side_by_side(members: Sequence[Member]) -> tuple[Figure, ...]:
    figures = [] if (scores := scores_of(members)) is None else [scores.figure("Run")]
    if (curves := curves_of(members)) is not None:
        lines = [
            Line(member.curve.times, curves.factor * member.curve.values, member.name, colour)
            for member, colour in zip(members, colours(len(members)), strict=True)
            if member.curve is not None and member.curve.key == curves.key
        ]
        figures.append(curves.curve_figure("Decoding over time", lines))
    return tuple(figures)
