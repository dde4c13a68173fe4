"""What the name of a column says."""

import re
from functools import lru_cache

from neuroweft.io.readers.measures import VOLTS, known_unit

TIME = {"t", "time", "times", "timestamp", "timestamps", "timepoint"}
TIME |= {"spike", "spiketime", "spiketimes", "zeit", "temps", "tiempo", "tempo", "tijd"}
CHANNEL = {"channel", "chan", "ch", "unit", "neuron", "cell", "cluster", "muscle", "electrode"}
CHANNEL |= {"channels", "units", "neurons", "cells", "clusters", "tetrode"}
CHANNEL |= {"roi", "kanal", "canal", "canale", "muskel", "elektrode"}
VALUE = {"value", "values", "count", "counts", "rate", "signal", "activity", "voltage", "spikes"}
_BRACKETED = re.compile(r"[(\[]([^()\[\]]+)[)\]]( \(\d+\))?$")


def words(name: object) -> list[str]:
    """The words of "StimOnTime", "spike_time" or "Time (ms)", in lower case."""
    return list(_words(str(name)))


@lru_cache(1 << 15)
def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def unit_of(name: str) -> str:
    """The unit that ends "Cz (µV)", "X[s]" or "Cz_uV"."""
    if found := _BRACKETED.search(name):
        return known_unit(found[1])
    unit = known_unit(name.rpartition("_")[2]) if "_" in name else ""
    return unit if unit in VOLTS else ""
