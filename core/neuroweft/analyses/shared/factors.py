"""Figures of a model's factors, chosen by each factor's axes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from neuroweft.analyses.shared.trial_plots import MOST_CLASSES
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.figures.axes import channel_axis, class_axis, time_axis, trial_axis, value_label
from neuroweft.figures.layers import colour_scale, signed_image
from neuroweft.figures.layout import thinned
from neuroweft.figures.palette import ACCENT, colours
from neuroweft.figures.spec import Axis, Band, Bars, Figure, Image, Layer, Line, Points, Subject
from neuroweft.findings import Frames
from neuroweft.models.base import Model
from neuroweft.models.structure import Factors

MOST_LINES = 8
_MOST_BARS = 100
_MOST_FRAMES = 40
_MOST_ROWS = 500
WEIGHT = "Weight"


@dataclass(frozen=True)
class ModelView:
    """A model beside its trials. ``features`` may be those of a sample while the model forms."""

    model: Model
    trials: Trials
    features: Array
    label: str | None = None
    reliability: Mapping[str, Array] = field(default_factory=dict)

    @cached_property
    def classes(self) -> tuple[Array, tuple[str, ...]]:
        """Each trial's class and their names; no names where there is nothing to group by."""
        if self.label is not None and len(self.features) == len(self.trials):
            codes, names = self.trials.classes(self.label)
            if 1 < len(names) <= min(MOST_CLASSES, max(2, len(codes) // 2)):
                return codes, names
        return np.zeros(len(self.features), int), ()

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

    def module_figures(self) -> tuple[Figure, ...]:
        """One figure for each kind of module."""
        return tuple(self._modules(kind) for kind in self.model.modules_)

    def overview(self) -> tuple[Figure, ...]:
        """The modules, and the coefficients of a model that has one set of them."""
        names = self.model.structure_.amplitudes
        return self.module_figures() + tuple(map(self._coefficients, names[: len(names) == 1]))

    def frames(self) -> Frames | None:
        """Each module on its own: its pattern beside its coefficients."""
        structure, labels, figures = self.model.structure_, [], []
        for term in structure.terms:
            if len({axes[0] for axes in term.values()}) > 1:
                return Frames("Modules", ("All",), (self.module_figures(),))
            # The overview has the temporal patterns of paired modules, and the screen is small.
            shown = [name for name in term if name != "temporal" or "spatial" not in term]
            modules = self.module_names(shown[0])[:_MOST_FRAMES]
            for index, (module, colour) in enumerate(
                zip(modules, colours(len(modules)), strict=True)
            ):
                labels.append(module)
                figures.append(
                    tuple(_tinted(self._single(n, index, module), colour) for n in shown)
                )
        return Frames("Module", tuple(labels), tuple(figures), together=True)

    def _modules(self, kind: str) -> Figure:
        modules, names = self.model.modules_[kind], self.module_names(kind)
        title, trials = f"{kind.capitalize()} modules", self.trials
        if kind == "spatial":
            return weights_figure(title, trials, modules, names, id=f"{kind}_modules")
        if kind == "temporal":
            return courses_figure(title, trials, modules, names, id=f"{kind}_modules")
        parted = np.pad(modules, ((0, 0), (0, 0), (1, 1)), constant_values=np.nan)
        values = np.hstack(list(parted))
        x = (np.arange(values.shape[1]) + 0.5) / parted.shape[2] - 0.5
        image = signed_image(x, np.arange(len(values)), values, WEIGHT)
        return Figure(
            title,
            Axis("Module, each over time", names),
            channel_axis(trials),
            (image,),
            id=f"{kind}_modules",
        )

    def _coefficients(self, name: str) -> Figure:
        values, names, trials = self.coefficients[name], self.module_names(name), self.trials
        if "t" in self.model.structure_.axes[name]:
            mean, spread = mean_and_spread(values)
            title = "Mean activation" + " ± SD" * (len(values) > 1 and len(names) <= MOST_LINES)
            bounds = (mean - spread, mean + spread)
            return courses_figure(
                title, trials, mean, names, bounds, value_label(trials, "Activation"), id=name
            )
        if values.ndim == 3:
            return weights_figure(
                "Mean channel weights", trials, values.mean(axis=0), names, id=name
            )
        modules, unit = Axis("Module", names), value_label(trials, "Coefficient")
        (codes, classes), x = self.classes, np.arange(len(names))
        if not classes:
            rows = np.array(thinned(len(values), _MOST_ROWS))
            image = Image(rows + 1, x, values[rows].T, unit, colour_scale(values))
            return Figure("Coefficients by trial", trial_axis(), modules, (image,), id=name)
        means = np.array([values[codes == code].mean(axis=0) for code in range(len(classes))])
        image = signed_image(np.arange(len(classes)), x, means.T, unit)
        return Figure(
            "Mean coefficients by class",
            class_axis(str(self.label), classes),
            modules,
            (image,),
            id=name,
        )

    def _single(self, name: str, index: int, module: str) -> Figure:
        trials, axes = self.trials, self.model.structure_.axes[name]
        if name in self.model.modules_:
            pattern = self.model.modules_[name][index]
            if name == "spatial":
                return weights_figure(f"Weights of {module}", trials, pattern[None], ("",), id=name)
            if name == "temporal":
                return courses_figure(
                    f"Time course of {module}", trials, pattern[None], ("",), id=name
                )
            times, x = trials.times[: pattern.shape[1]], time_axis(trials)
            if "delays" in self.coefficients:
                times, x = times - times[0], time_axis(trials, "Time from its onset")
            image = signed_image(times, np.arange(len(pattern)), pattern, WEIGHT)
            return Figure(f"Pattern of {module}", x, channel_axis(trials), (image,), id=name)
        values, (codes, classes) = self.coefficients[name][:, index], self.classes
        if values.ndim == 1:
            word = "Delay" if name == "delays" else "Amplitude"
            y = time_axis(trials, word) if name == "delays" else Axis(value_label(trials, word))
            return Figure(
                f"{word} of {module}", trial_axis(), y, self.trial_points(values), id=name
            )
        groups = [mean_and_spread(values[codes == code]) for code in range(len(classes) or 1)]
        mean, spread = np.swapaxes(groups, 0, 1)
        names, suffix = classes or ("",), f" by {self.label}" * bool(classes)
        column = self.label if classes else None
        if "c" in axes:
            title = f"Mean weights of {module}{suffix}"
            return weights_figure(title, trials, mean, names, column=column, id=name)
        title = f"Activation of {module}{suffix or ' ± SD' * (len(values) > 1)}"
        bounds = None if classes else (mean - spread, mean + spread)
        y_label = value_label(trials, "Activation")
        return courses_figure(title, trials, mean, names, bounds, y_label, column, id=name)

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
                subject=_class(name, self.label),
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
                _class(names[row], column),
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
            Line(trials.times, courses[row], names[row], colour, subject=_class(names[row], column))
        )
    return Figure(title, time_axis(trials), Axis(y_label), tuple(layers), id=id)


def _row_axis(names: tuple[str, ...], column: str | None) -> Axis:
    """Rows are modules, or the classes of a column."""
    return Axis("Module", names) if column is None else class_axis(column, names)


def _class(name: str, column: str | None) -> Subject | None:
    return None if column is None else Subject("class", name, column)


def mean_and_spread(values: Array) -> tuple[Array, Array]:
    """The mean and standard deviation over the first axis, of the values that are present."""
    count = (~np.isnan(values)).sum(axis=0)
    mean = np.nansum(values, axis=0) / np.where(count, count, np.nan)
    return mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / np.maximum(count - 1, 1))


def _tinted(figure: Figure, colour: str) -> Figure:
    """In a module's own colour, unless the colours stand for classes."""
    plain = [layer for layer in figure.layers if not isinstance(layer, Image) and not layer.name]
    if len(plain) < len(figure.layers):
        return figure
    return replace(figure, layers=tuple(replace(layer, colour=colour) for layer in plain))


def _blank_after_the_end(courses: Array, data: Array) -> Array:
    trials, bins = np.nonzero(np.isnan(data[:, 0]))
    empty = np.isnan(data[trials, :, bins]).all(axis=1)
    courses = courses.copy()
    courses[trials[empty], :, bins[empty]] = np.nan
    return courses
