"""Where does the model fit badly, and do its coefficients drift?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import PositiveInt
from scipy.ndimage import uniform_filter1d

from neuroweft.analyses.decomposition.fit import Fit, fit_task, needs_model
from neuroweft.analyses.decomposition.quality import Residuals, residuals
from neuroweft.analyses.registry import Analysis
from neuroweft.analyses.shared.by_class import mean_and_spread
from neuroweft.analyses.shared.factor_figures import MOST_LINES
from neuroweft.analyses.shared.factors import ModelView
from neuroweft.analyses.shared.measures import by_channel
from neuroweft.analyses.shared.trial_plots import activity_figure
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.figures.axes import channel_axis, module_axis, trial_axis, value_label
from neuroweft.figures.layout import thinned
from neuroweft.figures.palette import ACCENT, CONTRAST, colours
from neuroweft.figures.spec import Axis, Bars, Figure, Image, Layer, Line, Points, Subject
from neuroweft.findings import Findings, Frames, Measure, Page, Result
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings, Shown
from neuroweft.tasks import Task, portion

_OUTLIER_SPREADS = 3.5
_MOST_FRAMES = 60
_MOST_FRAME_ENTRIES = 3_000_000
_MOST_NAMED = 8


class InspectSettings(Settings):
    trial: Annotated[
        PositiveInt | None,
        Shown("Trial", "A trial to show beside its reconstruction, counted from 1."),
    ] = None


@dataclass(frozen=True)
class Inspection(Result):
    """Outliers are indices, from 0. ``asked`` is a trial that the user wants to see."""

    fit: Fit
    view: ModelView
    sums: Residuals
    asked: int | None

    @property
    def channel_r2(self) -> Array:
        return self.sums.explained("r2", 0)

    @cached_property
    def trial_error(self) -> Array:
        """The root mean square of each trial's residual."""
        count = self.sums.count.sum(axis=1)
        return np.sqrt(self.sums.errors.sum(axis=1) / np.where(count, count, np.nan))

    @cached_property
    def outlying_trials(self) -> Array:
        return _unusually_high(self.trial_error)

    @cached_property
    def outlying_channels(self) -> Array:
        return _unusually_high(1 - self.channel_r2)

    @cached_property
    def amplitudes(self) -> dict[str, Array]:
        """Each module's coefficient in each trial; its mean, if there are several."""
        amplitudes: dict[str, Array] = {}
        for name in self.view.model.structure_.amplitudes:
            part = np.atleast_3d(self.view.coefficients[name])
            amplitudes |= dict(
                zip(self.view.module_names(name), mean_and_spread(part.T)[0], strict=True)
            )
        return amplitudes

    def findings(self) -> Findings:
        trials, described = self.view.trials, self.fit.described
        channels = np.array(trials.channels)
        tables = {
            "fit_by_channel": {"channel": channels, **self._columns(0, self.outlying_channels)},
            "fit_by_trial": {
                "trial": np.arange(1, len(trials) + 1),
                "rms_error": self.trial_error,
                **self._columns(1, self.outlying_trials),
            },
            "drift": {
                "module": np.array(list(self.amplitudes)),
                "correlation_with_trial_order": np.array(
                    list(map(_trend, self.amplitudes.values()))
                ),
            },
        }
        shown = self._shown_trials()
        figures = (self._channel_figure(), self._trial_figure(shown), self._drift_figure())
        frames = Frames(
            "Trial",
            tuple(f"{i + 1}" + " (outlier)" * (i in self.outlying_trials) for i in shown),
            tuple(map(self._beside_reconstruction, shown)),
            shown.index(self._first_shown),
            together=True,
        )
        return replace(
            described,
            sentence=f"{described.sentence} Unusually badly fitted: "
            f"{_listed('trial', self.outlying_trials + 1)} and "
            f"{_listed('channel', channels[self.outlying_channels])}.",
            pages=(Page("Modules", figures, frames),),
            summary={
                **described.summary,
                "outlying_trials": len(self.outlying_trials),
                "outlying_channels": len(self.outlying_channels),
            },
            measures=(
                *described.measures,
                Measure("r2_by_channel", "R²", self.channel_r2, (by_channel(trials),)),
            ),
            tables={**tables, **described.tables},
            methods=f"{described.methods} Trials and channels were marked as outliers if the "
            f"logarithm of their error was over {_OUTLIER_SPREADS} robust standard deviations "
            "above the median. All stayed in the fit.",
        )

    def _columns(self, over: int, outliers: Array) -> dict[str, Array]:
        r2, vaf = self.sums.explained("r2", over), self.sums.explained("vaf", over)
        return {"r2": r2, "vaf": vaf, "outlier": np.isin(np.arange(len(r2)), outliers).astype(int)}

    @property
    def _first_shown(self) -> int:
        return int(np.nanargmax(self.trial_error)) if self.asked is None else self.asked

    def _shown_trials(self) -> list[int]:
        """The worst, and an even sample of all."""
        data = self.view.trials.data
        room = int(np.clip(_MOST_FRAME_ENTRIES // data[0].size, 4, _MOST_FRAMES))
        worst = np.argsort(-self.trial_error)[: room // 3].tolist()
        return sorted({self._first_shown, *worst, *thinned(len(data), room)})

    def _beside_reconstruction(self, index: int) -> tuple[Figure, ...]:
        trials = self.view.trials
        fitted = self.fit.model.inverse_transform(self.fit.coefficients[[index]])[0]
        both = np.stack([trials.data[index], fitted])
        low, high = min(float(np.nanmin(both)), 0.0), float(np.nanmax(np.abs(both))) or 1.0
        figures = []
        titles = {"trial": "Trial", "reconstruction": "Reconstruction of trial"}
        subject = Subject("trial", str(index + 1))
        for values, (name, title) in zip(both, titles.items(), strict=True):
            figure = activity_figure(
                trials, values, f"{title} {index + 1}", id=name, subject=subject
            )
            (image,) = figure.layers
            assert isinstance(image, Image)
            if low < 0:
                image = replace(image, colours="diverging", limits=(-high, high))
            figures.append(
                replace(figure, layers=(replace(image, limits=image.limits or (0, high)),))
            )
        return tuple(figures)

    def _channel_figure(self) -> Figure:
        r2, out = np.nan_to_num(self.channel_r2), self.outlying_channels
        layers: list[Layer] = [Bars(np.arange(len(r2)), r2, colour=ACCENT)]
        layers += [Points(out, r2[out], "Outlier", CONTRAST)] * bool(len(out))
        y = Axis("R² (about the channel's mean)")
        return Figure(
            "Fit by channel", channel_axis(self.view.trials), y, tuple(layers), id="fit_by_channel"
        )

    def _trial_figure(self, shown: list[int]) -> Figure:
        error, out, at = self.trial_error, self.outlying_trials, np.array(shown)
        layers = [
            Points(np.arange(1, len(error) + 1), error, colour=ACCENT),
            Points(at + 1, error[at], colour=ACCENT, frames=tuple(range(len(at)))),
            *[Points(out + 1, error[out], "Outlier", CONTRAST)] * bool(len(out)),
        ]
        y = Axis(value_label(self.view.trials, "RMS error"))
        return Figure("Fit by trial", trial_axis(), y, tuple(layers), id="fit_by_trial")

    def _drift_figure(self) -> Figure:
        names, values = tuple(self.amplitudes), np.array(list(self.amplitudes.values()))
        mean, spread = mean_and_spread(values.T)
        scores = np.nan_to_num((values.T - mean) / np.where(spread > 0, spread, 1)).T
        width, x = max(1, values.shape[1] // 20), np.arange(1, values.shape[1] + 1)
        smooth = uniform_filter1d(scores, width, axis=1)
        title = "Coefficients over trials" + f" (means of {width})" * (width > 1)
        if len(names) > MOST_LINES:
            image = Image(x, np.arange(len(names)), smooth, "Coefficient (z-score)", "diverging")
            return Figure(title, trial_axis(), module_axis(names), (image,), id="drift")
        lines = map(Line, [x] * len(names), smooth, names, colours(len(names)))
        return Figure(title, trial_axis(), Axis("Coefficient (z-score)"), tuple(lines), id="drift")


def _unusually_high(errors: Array) -> Array:
    """Errors are skewed, so they are judged by their logarithms."""
    if not (usable := errors > 0).any():
        return np.empty(0, int)
    logs = np.log(np.where(usable, errors, np.nan))
    excess = logs - np.nanmedian(logs)
    return np.flatnonzero(
        excess > _OUTLIER_SPREADS * max(1.4826 * np.nanmedian(np.abs(excess)), 0.01)
    )


def _trend(values: Array) -> float:
    order = np.flatnonzero(~np.isnan(values))
    varies = len(order) > 2 and np.ptp(values[order]) > 0
    return float(np.corrcoef(order, values[order])[0, 1]) if varies else np.nan


def _listed(noun: str, items: Array) -> str:
    if not 0 < len(items) <= _MOST_NAMED:
        return f"{len(items) or 'no'} {noun}s"
    return f"{noun}{'s' * (len(items) > 1)} {', '.join(map(str, items))}"


def _run(trials: Trials, recipe: Recipe, options: InspectSettings) -> Task[Inspection]:
    if options.trial is not None and options.trial > len(trials):
        raise InputError(f"There is no trial {options.trial}. Choose one from 1 to {len(trials)}.")
    label = recipe.decoding.label
    fit = yield from portion(fit_task(trials, recipe), 0, 0.9)
    trials = fit.fitted
    sums = yield from portion(residuals(fit.model, trials.data, fit.coefficients), 0.9, 1, "Errors")
    view = ModelView(fit.model, trials, fit.coefficients, label)
    return Inspection(fit, view, sums, None if options.trial is None else options.trial - 1)


ANALYSIS = Analysis(
    "Inspect the fit",
    "Which trials and channels does the model miss, and do its coefficients drift?",
    "Modules",
    _run,
    InspectSettings,
    uses=("model",),
    obstacle=needs_model,
)
