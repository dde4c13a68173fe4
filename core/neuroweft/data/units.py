"""The unit in which a field speaks of its amplitudes, whichever the data is held in."""

from dataclasses import dataclass

from neuroweft.data.trials import Kind

_PER_VOLT = {"V": 1, "mV": 1000, "µV": 1_000_000}
_CUSTOMARY = {"eeg": "µV", "emg": "mV"}


@dataclass(frozen=True)
class Unit:
    """``factor`` turns a value of the data into this unit."""

    name: str = ""
    factor: float = 1.0

    def label(self, quantity: str) -> str:
        return f"{quantity} ({self.name or 'a.u.'})"


def customary_unit(kind: Kind, unit: str) -> Unit:
    if kind in _CUSTOMARY and unit in _PER_VOLT:
        return Unit(_CUSTOMARY[kind], _PER_VOLT[_CUSTOMARY[kind]] / _PER_VOLT[unit])
    return Unit(unit)
