"""The axes that figures of trials share."""

from neuroweft.data.trials import Trials
from neuroweft.data.units import Unit
from neuroweft.figures.spec import Axis, Subject
from neuroweft.wording import capitalised


def time_axis(trials: Trials, label: str = "Time") -> Axis:
    return Axis(f"{label} ({trials.time_unit})")


def channel_axis(trials: Trials) -> Axis:
    label = {"spikes": "Neuron", "calcium": "Cell", "emg": "Muscle"}.get(trials.kind, "Channel")
    return Axis(label, tuple(trials.channels), subject=Subject("channel"))


def channel_noun(trials: Trials) -> str:
    return channel_axis(trials).label.lower()


def trial_axis(names: tuple[str, ...] = ()) -> Axis:
    return Axis("Trial", names, subject=Subject("trial"))


def class_axis(column: str, classes: tuple[str, ...], label: str = "") -> Axis:
    return Axis(label or capitalised(column), classes, subject=Subject("class", column=column))


def value_label(trials: Trials, label: str = "Activity") -> str:
    return Unit(trials.unit).label(label)
