"""The axes that figures of trials share."""

from neuroweft.data.trials import Trials
from neuroweft.data.units import Unit
from neuroweft.figures.spec import Axis


def time_axis(trials: Trials, label: str = "Time") -> Axis:
    return Axis(f"{label} ({trials.time_unit})")


def channel_axis(trials: Trials) -> Axis:
    label = {"spikes": "Neuron", "calcium": "Cell", "emg": "Muscle"}.get(trials.kind, "Channel")
    return Axis(label, names=tuple(trials.channels))


def value_label(trials: Trials, label: str = "Activity") -> str:
    return Unit(trials.unit).label(label)
