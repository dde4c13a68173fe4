"""A channel's mean activity against a column of the trials."""

import numpy as np

from neuroweft.analyses.shared.by_class import MOST_DOTS, SAMPLED, Classes, mean_and_spread
from neuroweft.analyses.shared.trial_plots import Averages, activity_axis, channel_name, shown_unit
from neuroweft.data.trials import Trials
from neuroweft.figures.layout import thinned
from neuroweft.figures.palette import ACCENT, MUTED, colours
from neuroweft.figures.spec import Axis, Figure, Layer, Line, Points, Subject
from neuroweft.wording import capitalised


def tuning_figure(trials: Trials, averages: Averages, column: str, channel: int | None) -> Figure:
    """Each class's mean with its standard error; against a measurement, each trial as a dot."""
    courses = averages.pooled if channel is None else trials.data[:, channel]
    levels = mean_and_spread(courses.T)[0] * shown_unit(trials).factor
    classes, series = Classes.of(trials, column), trials.column(column)
    numbers = series.to_numpy(float, na_value=np.nan) if series.dtype.kind in "iuf" else None
    x_axis, caption = Axis(capitalised(column)), "Each trial’s mean over time"
    layers: list[Layer] = []
    if classes.names:
        means, spreads = np.transpose([mean_and_spread(levels[rows]) for rows in classes.rows])
        counts = np.array([np.isfinite(levels[rows]).sum() for rows in classes.rows])
        errors = spreads / np.sqrt(np.where(counts > 1, counts, np.nan))
        if numbers is None or len(means) == 2:
            x_axis, x = classes.axis, np.arange(len(means), dtype=float)
        else:
            x = numbers[[rows[0] for rows in classes.rows]]
            layers.append(Line(x, means, colour=MUTED))
        for code, colour in enumerate(colours(len(means))):
            own, subject = slice(code, code + 1), classes.subject(code)
            low, high = (means - errors)[own], (means + errors)[own]
            layers.append(Points(x[own], means[own], "", colour, low, high, subject=subject))
        caption += ", ± SEM across trials."
    else:
        assert numbers is not None
        rows = np.array(thinned(len(trials), MOST_DOTS))
        layers.append(Points(numbers[rows], levels[rows], colour=ACCENT, trials=rows + 1))
        caption += "." + f" {SAMPLED}" * (len(rows) < len(trials))
    title = f"Tuning of {channel_name(trials, channel)}"
    subject = None if channel is None else Subject("channel", trials.channels[channel])
    y_axis = activity_axis(trials)
    return Figure(title, x_axis, y_axis, tuple(layers), "tuning", subject, caption=caption)
