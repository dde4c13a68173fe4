"""Units of measurement, as tables spell them."""

VOLTS = {"V": 1.0, "mV": 1e-3, "µV": 1e-6, "nV": 1e-9}
SECONDS_IN = {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "min": 60.0}
_OTHERS = (
    *("pA", "nA", "fT", "pT", "N", "Nm", "N.m", "N.mm", "mm", "cm", "m", "px", "g", "Hz", "%"),
    *("deg", "°", "rad", "°/s", "deg/s", "m/s", "cm/s", "°C", "mmHg", "a.u.", "spikes/s"),
)
_SPELLINGS = {
    **{unit: unit for unit in (*VOLTS, *SECONDS_IN, *_OTHERS)},
    **dict.fromkeys(("uV", "uv", "microvolt", "microvolts"), "µV"),
    **dict.fromkeys(("mv", "millivolt", "millivolts"), "mV"),
    **dict.fromkeys(("volt", "volts"), "V"),
    **dict.fromkeys(("sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("msec", "millisecond", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "usec", "microsecond", "microseconds"), "µs"),
    **dict.fromkeys(("minute", "minutes"), "min"),
}


def known_unit(text: str) -> str:
    """The usual spelling of a unit; empty for any other text."""
    text = text.strip("()[] ").replace("\N{GREEK SMALL LETTER MU}", "µ")
    return _SPELLINGS.get(text) or _SPELLINGS.get(text.lower() if len(text) > 2 else "", "")


def factor(unit: str, wanted: str) -> float | None:
    """What turns a value in one unit into the other, if they measure the same."""
    for sizes in VOLTS, SECONDS_IN:
        if unit in sizes and wanted in sizes:
            return sizes[unit] / sizes[wanted]
    return 1.0 if unit == wanted else None
