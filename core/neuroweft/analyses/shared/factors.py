"""Figures of a model's factors, chosen by each factor's axes and by the kind of recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from neuroweft.analyses.shared import spectra
from neuroweft.analyses.shared.by_class import MOST_DOTS, Classes
from neuroweft.analyses.shared.by_class import mean_and_spread as mean_and_spread
from neuroweft.analyses.shared.channel_pictures import WEIGHT, ChannelPictures, Swatch
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.data.units import Unit, customary_unit
from neuroweft.figures.axes import channel_axis, class_axis, module_axis, time_axis, trial_axis
from neuroweft.figures.layers import colour_scale, signed_image
from neuroweft.figures.layout import thinned
from neuroweft.figures.palette import ACCENT, SLATE, colours, other_colours, unordered_colours
from neuroweft.figures.spec import (
    Axis,
    Band,
    Bars,
    Figure,
    Image,
    Layer,
    Line,
    Points,
    Subject,
    Tile,
)
from neuroweft.models.base import Model
from neuroweft.models.structure import Factors

MOST_LINES = 8
RELIABLE = 0.8
_MATCH = "The number by a module is its match between halves of the trials"
_MOST_BANDS = 3
_MOST_PARTNERS = 6
_MOST_BARS = 100
_MOST_TILES = 16
_MOST_ROWS = 500
_MOST_PROJECTED = 2_000_000


@dataclass(frozen=True)
class ModelView:
    """A model beside its trials. ``features`` may be those of a sample while the model forms.

    reliability : keyed like the model's sizes, each module's cosine between halves of the trials
    """

    model: Model
    trials: Trials
    features: Array
    label: str | None = None
    reliability: Mapping[str, Array] = field(default_factory=dict)

    @cached_property
    def grouping(self) -> Classes:
        """Of the trials that ``features`` belong to."""
        whole = len(self.features) == len(self.trials)
        return self._grouping if whole else Classes(np.zeros(len(self.features), int))

    @cached_property
    def _grouping(self) -> Classes:
        return Classes.of(self.trials, self.label)

    @property
    def classes(self) -> tuple[Array, tuple[str, ...]]:
        """Each trial's class and their names; no names where there is nothing to group by."""
        return self.grouping.codes, self.grouping.names

    @cached_property
    def channels(self) -> ChannelPictures:
        return ChannelPictures(self.trials)

    @property
    def unit(self) -> Unit:
        return customary_unit(self.trials.kind, self.trials.unit)

    @cached_property
    def coefficients(self) -> Factors:
        """By name, (trial, module) or (trial, module, channel or time).

        A time course is NaN where its trial has no data at all, such as after its end.
        """
        structure, parts = self.model.structure_, {}
        for name, part in structure.by_trial(structure.from_features(self.features)).items():
            if structure.axes[name] == "pln":
                part = part.reshape(len(part), -1)
            elif "t" in structure.axes[name] and len(part) == len(self.trials):
                part = _blank_after_the_end(part, self.trials.data)
            elif name == "delays":
                part = part * self.trials.bin_width
            parts[name] = part
        return parts

    def module_names(self, name: str) -> tuple[str, ...]:
        """For the modules of a factor; "S2·T1" is spatial module 2 with temporal module 1."""
        structure = self.model.structure_
        axes, sizes = structure.axes[name], structure.sizes
        if axes == "pln":
            return tuple(f"S{s + 1}·T{t + 1}" for s, t in np.ndindex(sizes["l"], sizes["p"]))
        prefix = {"l": "S", "p": "T", "r": "M"}[axes[0]]
        return tuple(f"{prefix}{number + 1}" for number in range(sizes[axes[0]]))

    def matches(self, kind: str) -> Array:
        """Each module's cosine between halves; NaN where it was not measured."""
        found = self.reliability.get(f"n_{kind}", self.reliability.get("n_modules"))
        return np.full(len(self.model.modules_[kind]), np.nan) if found is None else found

    def swatches(self, kind: str) -> list[Swatch]:
        names, axes = self.module_names(kind), self.model.structure_.axes
        second = axes[kind][0] == "p" and "spatial" in axes
        shades = (other_colours if second else unordered_colours)(len(names))
        return [
            Swatch(Tile(name, (), Subject("module", name), _match_words(match)), shade)
            for name, match, shade in zip(names, self.matches(kind), shades, strict=True)
        ]

    def partners(self, kind: str) -> list[Swatch]:
        """The modules of the other kind that each is paired with, if few enough to draw."""
        if "pln" not in self.model.structure_.axes.values():
            return []
        others = self.swatches("temporal" if kind == "spatial" else "spatial")
        return others if len(others) <= _MOST_PARTNERS else []

    def amplitudes(self, kind: str, index: int) -> Array:
        """A module's coefficients: (trial, …) by channel, time or module of the other kind."""
        structure = self.model.structure_
        term = next(term for term in structure.terms if kind in term)
        name = next(name for name in structure.amplitudes if name in term)
        values = self.coefficients[name]
        if term[name] == "pln":
            values = values.reshape(structure.shape("nlp", len(values)))
            values = values if kind == "spatial" else values.swapaxes(1, 2)
        return np.asarray(values[:, index] * self.unit.factor)

    def activation(self, index: int) -> Array:
        """(trial, time): what a spatial module is multiplied by."""
        values, axes = self.amplitudes("spatial", index), self.model.structure_.axes
        if "pln" in axes.values():
            return np.asarray(values @ self.model.temporal_modules_)
        return values if values.ndim == 2 else np.outer(values, self.model.temporal_modules_[index])

    def strengths(self, kind: str, index: int) -> Array:
        """One number for each trial. Potentials swing about zero, so theirs is an RMS."""
        values = self.amplitudes(kind, index)
        if values.ndim == 1:
            return values
        return (
            mean_and_spread(values.T**2)[0] ** 0.5 if self._swings else mean_and_spread(values.T)[0]
        )

    @property
    def _swings(self) -> bool:
        return self.trials.kind == "eeg" and self.model.signed_

    def strength_label(self, kind: str) -> str:
        several = self.amplitudes(kind, 0).ndim > 1
        return self.unit.label(
            f"{'RMS' if self._swings else 'Mean'} coefficient" if several else "Coefficient"
        )

    def module_figures(self) -> tuple[Figure, ...]:
        """One figure for each kind of module, spatial ones first."""
        first, *others = map(self._modules, sorted(self.model.modules_))
        matches = np.concatenate([self.matches(kind) for kind in self.model.modules_])
        if np.isfinite(matches).any():
            weak = f" (* under {RELIABLE:g})" * bool((matches < RELIABLE).any())
            caption = f"{_MATCH}{weak}. {first.caption}"
            first = replace(first, caption=caption.strip())
        return first, *others

    def overview(self) -> tuple[Figure, ...]:
        """The modules, and beside those of the first kind what each does in the trials."""
        (first, *others), kind = self.module_figures(), min(self.model.modules_)
        name, tiled = self.model.structure_.amplitudes[0], bool(first.tiles)
        if not tiled and (kind == "spatial" or not self._grouping.names):
            return first, *others, self._coefficients(name)
        if not tiled:
            many = len(self.model.modules_[kind]) > _MOST_TILES
            return first, *others, self._coefficients(name) if many else self._by_class(kind, name)
        if self.trials.kind == "eeg":
            return first, self._rhythms(name) or self._activations(name), *others
        # A few classes may differ only for a moment, which a mean over the trial would hide.
        most = _MOST_BANDS if others and not self.trials.cyclic else MOST_LINES
        if len(self._grouping.names) > most or self._polar:
            return first, self._by_class(kind, name), *others
        return first, self._activations(name), *others

    @property
    def _polar(self) -> bool:
        imaged = self.trials.kind == "calcium" or self.channels.prefers_map
        return imaged and self._grouping.angles is not None

    def _modules(self, kind: str) -> Figure:
        modules = self.model.modules_[kind]
        title, trials, id = f"{kind.capitalize()} modules", self.trials, f"{kind}_modules"
        swatches = self.swatches(kind)
        noted = tuple(each.noted for each in swatches)
        if kind == "spatial" and len(modules) <= _MOST_TILES:
            title = "Synergies" if trials.kind == "emg" else title
            return self.channels.usual(title, modules, swatches, id)
        if kind == "spatial":
            return self.channels.sorted(
                weights_figure(title, trials, modules, noted, id=id), modules
            )
        if kind == "temporal" and len(modules) <= MOST_LINES:
            lines = (
                Line(trials.times, course, each.noted, each.colour, subject=each.tile.subject)
                for course, each in zip(modules, swatches, strict=True)
            )
            return Figure(title, time_axis(trials), Axis(WEIGHT), tuple(lines), id)
        if kind == "temporal":
            return courses_figure(title, trials, modules, noted, id=id)
        parted = np.pad(modules, ((0, 0), (0, 0), (1, 1)), constant_values=np.nan)
        values = np.hstack(list(parted))
        x = (np.arange(values.shape[1]) + 0.5) / parted.shape[2] - 0.5
        image = signed_image(x, np.arange(len(values)), values, WEIGHT)
        across = module_axis(noted, "Module, each over time")
        figure = Figure(title, across, channel_axis(trials), (image,), id)
        return self.channels.sorted(figure, np.abs(modules).sum(axis=2))

    def _tiles(self, kind: str, layers: Sequence[Sequence[Layer]]) -> tuple[Tile, ...]:
        pairs = zip(self.swatches(kind), layers, strict=True)
        return tuple(replace(swatch.holding(own), note="") for swatch, own in pairs)

    def _by_class(self, kind: str, id: str) -> Figure:
        """While the coefficients are those of a sample, the tiles are there but empty."""
        classes, swatches = self._grouping, self.swatches(kind)
        if kind == "spatial" and self.channels.areas and not self.channels.prefers_map:
            swatches = [replace(each, colour=SLATE) for each in swatches]
        polar, layers = self._polar, []
        partners = self.partners(kind) if polar else []
        for index, swatch in enumerate(swatches):
            own: list[Layer] = []
            if self.grouping.names and partners:
                for each, values in zip(partners, self.amplitudes(kind, index).T, strict=True):
                    dots, curve = classes.tuning(values, each.colour)
                    own += [dots, replace(curve, name=each.tile.name, subject=each.tile.subject)]
            elif self.grouping.names:
                draw = classes.tuning if polar else classes.dots
                own += draw(self.strengths(kind, index), swatch.colour)
            layers.append(own)
        count = len(self.trials)
        return Figure(
            f"Tuning to {self.label}" if polar else f"Trials by {self.label}",
            Axis(f"{classes.axis.label} (°)") if polar else classes.axis,
            Axis(self.unit.label("Coefficient") if partners else self.strength_label(kind)),
            (),
            id,
            tiles=self._tiles(kind, layers),
            tiling="polar" if polar else "rows",
            caption=f"Dots are a sample of the {count:,} trials." * (count > MOST_DOTS),
        )

    def _activations(self, id: str) -> Figure:
        classes = self.grouping if len(self.grouping.names) <= MOST_LINES else None
        layers, banded = [], len(self.grouping.names) <= _MOST_BANDS
        for index, swatch in enumerate(self.swatches("spatial")):
            courses, x = self.activation(index), self.trials.times
            if classes and classes.names:
                means, spreads = np.swapaxes(
                    [mean_and_spread(courses[own]) for own in classes.rows], 0, 1
                )
                errors = spreads / np.sqrt([[len(own)] for own in classes.rows])
                layers.append(class_lines(x, means, classes, errors if banded else None))
            else:
                mean, spread = mean_and_spread(courses)
                low = mean - spread if self.model.signed_ else np.maximum(mean - spread, 0)
                band = Band(x, low, mean + spread, colour=swatch.colour)
                layers.append((band, Line(x, mean, colour=swatch.colour)))
        ending = f"{' ± SEM' * banded} by {self.label}" if classes and classes.names else " ± SD"
        title = f"Activation{ending * (len(self.features) > 1)}"
        y, tiles = Axis(self.unit.label("Activation")), self._tiles("spatial", layers)
        return Figure(title, time_axis(self.trials), y, (), id, tiles=tiles)

    @cached_property
    def spectra(self) -> tuple[Array, Array, Classes, bool] | None:
        """Frequencies, (class, module, frequency), those classes, and whether there is an ERP.

        They are of the data within the spatial modules, since temporal modules would filter it.
        """
        trials = self.trials
        if not ("spatial" in self.model.modules_ and self._swings and spectra.has_spectrum(trials)):
            return None
        rows = np.arange(len(trials))
        if len(rows) > (most := max(100, _MOST_PROJECTED // trials.data[0].size)):
            rows = np.random.default_rng(0).choice(rows, most, replace=False)
        classes = replace(self._grouping, codes=self._grouping.codes[rows])
        if len(classes.names) > MOST_LINES:
            classes = Classes(np.zeros(len(rows), int))
        courses = np.linalg.pinv(self.model.spatial_modules_.T) @ trials.data[rows]
        frequencies, amplitudes = spectra.amplitude_spectra(trials, courses, classes)
        evoked = spectra.is_evoked(trials, courses, classes)
        return frequencies, amplitudes * self.unit.factor, classes, evoked

    def spectrum_axes(self) -> tuple[Axis, Axis]:
        return Axis("Frequency (Hz)"), Axis(f"Amplitude ({self.unit.name or 'a.u.'}/√Hz)")

    def _rhythms(self, id: str) -> Figure | None:
        if self.spectra is None or self.spectra[3]:
            return None
        x, amplitudes, classes, _ = self.spectra
        layers = [class_lines(x, each, classes) for each in amplitudes.swapaxes(0, 1)]
        title = "Spectrum" + f" by {self.label}" * bool(classes.names)
        return Figure(title, *self.spectrum_axes(), (), id, tiles=self._tiles("spatial", layers))

    def _coefficients(self, name: str) -> Figure:
        """All modules in one plot, where rows would be too many or have nothing to show."""
        values, names, trials = self.coefficients[name], self.module_names(name), self.trials
        values = values * self.unit.factor
        if "t" in self.model.structure_.axes[name]:
            mean, y = mean_and_spread(values)[0], self.unit.label("Activation")
            return courses_figure("Mean activation", trials, mean, names, None, y, id=name)
        if values.ndim == 3:
            mean = values.mean(axis=0)
            return weights_figure("Mean channel weights", trials, mean, names, id=name)
        classes, x, unit = self.grouping, np.arange(len(names)), self.unit.label("Coefficient")
        if not classes.names:
            rows = np.array(thinned(len(values), _MOST_ROWS))
            image = Image(rows + 1, x, values[rows].T, unit, colour_scale(values))
            return Figure("Coefficients by trial", trial_axis(), module_axis(names), (image,), name)
        means = np.array([values[rows].mean(axis=0) for rows in classes.rows])
        image = signed_image(np.arange(len(means)), x, means.T, unit)
        return Figure(
            "Mean coefficients by class", classes.axis, module_axis(names), (image,), name
        )

    def trial_points(self, values: Array) -> tuple[Layer, ...]:
        """A value for each trial in their order, coloured by class."""
        (codes, classes), x = self.classes, np.arange(1, len(values) + 1)
        if not classes:
            return (Points(x, values, colour=ACCENT),)
        return tuple(
            Points(
                x[codes == code],
                values[codes == code],
                name,
                colour,
                subject=_subject(name, self.label),
            )
            for code, (name, colour) in enumerate(zip(classes, colours(len(classes)), strict=True))
        )


def weights_figure(
    title: str,
    trials: Trials,
    weights: Array,
    names: tuple[str, ...],
    bounds: tuple[Array, Array] | None = None,
    column: str | None = None,
    *,
    id: str,
) -> Figure:
    """(row, channel) as bars by channel name, or as an image where they would be too many."""
    x, count = np.arange(weights.shape[1]), len(weights)
    if count > 1 and (weights.size > _MOST_BARS or count > MOST_LINES):
        image = signed_image(x, np.arange(count), weights, WEIGHT)
        return Figure(title, channel_axis(trials), _row_axis(names, column), (image,), id=id)
    width, bars = 0.8 / count, []
    for row, colour in enumerate(colours(count)):
        low, high = (None, None) if bounds is None else (bounds[0][row], bounds[1][row])
        places = x + (row - (count - 1) / 2) * width
        bars.append(
            Bars(
                places,
                weights[row],
                names[row],
                colour,
                low,
                high,
                width,
                _subject(names[row], column),
            )
        )
    return Figure(title, channel_axis(trials), Axis(WEIGHT), tuple(bars), id=id)


def courses_figure(
    title: str,
    trials: Trials,
    courses: Array,
    names: tuple[str, ...],
    bounds: tuple[Array, Array] | None = None,
    y_label: str = WEIGHT,
    column: str | None = None,
    *,
    id: str,
) -> Figure:
    """(row, time) as lines, or as an image where they would be too many."""
    if len(courses) > MOST_LINES:
        image = signed_image(trials.times, np.arange(len(courses)), courses, y_label)
        return Figure(title, time_axis(trials), _row_axis(names, column), (image,), id=id)
    layers: list[Layer] = []
    for row, colour in enumerate(colours(len(courses))):
        if bounds is not None:
            layers.append(Band(trials.times, bounds[0][row], bounds[1][row], colour=colour))
        layers.append(
            Line(
                trials.times, courses[row], names[row], colour, subject=_subject(names[row], column)
            )
        )
    return Figure(title, time_axis(trials), Axis(y_label), tuple(layers), id=id)


def _row_axis(names: tuple[str, ...], column: str | None) -> Axis:
    """Rows are modules, or the classes of a column."""
    return module_axis(names) if column is None else class_axis(column, names)


def _subject(name: str, column: str | None) -> Subject | None:
    return Subject("module" if column is None else "class", name, column) if name else None


def class_lines(
    x: Array, values: Array, classes: Classes, errors: Array | None = None
) -> tuple[Layer, ...]:
    """A line for each row of (class, x)."""
    layers: list[Layer] = []
    for row, (name, colour) in enumerate(
        zip(classes.names or [""], colours(len(values)), strict=True)
    ):
        if errors is not None:
            layers.append(Band(x, values[row] - errors[row], values[row] + errors[row], "", colour))
        layers.append(Line(x, values[row], name, colour, subject=classes.subject(row)))
    return tuple(layers)


def _match_words(match: float) -> str:
    """Rounded down, so that a module under the mark never reads as on it."""
    if np.isnan(match):
        return ""
    return f"{np.floor(100 * match + 1e-9) / 100:.2f}{'*' * bool(match < RELIABLE)}"


def _blank_after_the_end(courses: Array, data: Array) -> Array:
    trials, bins = np.nonzero(np.isnan(data[:, 0]))
    empty = np.isnan(data[trials, :, bins]).all(axis=1)
    courses = courses.copy()
    courses[trials[empty], :, bins[empty]] = np.nan
    return courses
