"""A selection as plain data. Nothing in it is ever evaluated as code."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from neuroweft.data.trials import class_name
from neuroweft.settings import Settings
from neuroweft.wording import joined, listed


def _as_classes(value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(class_name, value if several else [value]))


Names = Annotated[tuple[str, ...], BeforeValidator(_as_classes)]


class Keep(Settings):
    """The rows whose ``column`` has one of ``values``, or lies from ``low`` to ``high``."""

    column: str
    values: Names = ()
    low: float | None = None
    high: float | None = None

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if bool(self.values) == (self.low is not None or self.high is not None):
            raise ValueError(
                f"To keep by “{self.column}”, give either values or a low or high end."
            )
        return self

    def in_words(self) -> str:
        ends = {"at least": self.low, "at most": self.high}
        limits = joined([f"{word} {end:.12g}" for word, end in ends.items() if end is not None])
        return f"whose “{self.column}” is {limits or f'among {listed(self.values, most=30)}'}"


class Derived(Settings):
    """A new column of the trial table, made from ``columns``.

    parts : for "split", how many equally large ones; two meet at the median
    classes : for "merge", each new class and the old ones that it takes in
    within : for "split" and "previous", columns in each of whose classes to start anew
    """

    name: Annotated[str, Field(min_length=1)]
    how: Literal["sign", "split", "merge", "cross", "previous", "difference"]
    columns: Names
    parts: Annotated[int, Field(ge=2, le=100)] = 2
    classes: dict[str, Names] = Field(default_factory=dict)
    within: Names = ()

    @model_validator(mode="after")
    def _fits_how(self) -> Self:
        what, paired = f"“{self.name}” is made by “{self.how}”", self.how in ("cross", "difference")
        if len(self.columns) != 1 + paired:
            raise ValueError(f"{what}, which takes {'two columns' if paired else 'one column'}.")
        idle = {
            "parts": self.parts != 2 and self.how != "split",
            "classes": self.classes and self.how != "merge",
            "within": self.within and self.how not in ("split", "previous"),
        }
        if setting := next(filter(idle.get, idle), None):
            raise ValueError(f"{what}, to which “{setting}” does not apply. Remove it.")
        old = [name for names in self.classes.values() for name in names]
        if self.how == "merge" and not 0 < len(old) == len(set(old)):
            raise ValueError(f"{what}, which needs “classes” that name each old class only once.")
        return self

    def in_words(self) -> str:
        first, last = f"“{self.columns[0]}”", f"“{self.columns[-1]}”"
        merged = (f"{listed(old, most=30)} as “{new}”" for new, old in self.classes.items())
        cut = "at its median" if self.parts == 2 else f"at its quantiles into {self.parts} parts"
        meaning = {
            "sign": f"the sign of {first}",
            "split": f"{first} split {cut}",
            "merge": f"{first} with {'; '.join(merged)}",
            "cross": f"each combination of {first} and {last}",
            "previous": f"the previous trial's {first}",
            "difference": f"{first} minus {last}",
        }[self.how]
        within = f", within each {listed(self.within)}" if self.within else ""
        return f"“{self.name}” was {meaning}{within}."


class Selection(Settings):
    """Columns are derived first, in order and from all trials. Then what meets every rule is kept.

    Numbers count from 1 among all that were imported, as in "1-40, 45".
    """

    derived: tuple[Derived, ...] = ()
    trials: tuple[Keep, ...] = ()
    trial_numbers: str = ""
    channels: tuple[Keep, ...] = ()
    channel_numbers: str = ""
    channel_names: Names = ()
    rejected_trials: str = ""
    rejected_channels: Names = ()

    def to_plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def in_words(self) -> list[str]:
        """A sentence for each step; none if it leaves the trials as they are."""
        kept = [f"trials {self.trial_numbers}"] if self.trial_numbers else []
        kept += [f"trials {rule.in_words()}" for rule in self.trials]
        kept += [f"channels {self.channel_numbers}"] if self.channel_numbers else []
        kept += [f"channels {listed(self.channel_names, most=30)}"] if self.channel_names else []
        kept += [f"channels {rule.in_words()}" for rule in self.channels]
        rejected = {
            "trials": self.rejected_trials,
            "channels": self.rejected_channels and listed(self.rejected_channels, most=30),
        }
        return [
            *(new.in_words() for new in self.derived),
            *(f"Only {each} were used." for each in kept),
            *(f"These {what} were rejected by hand: {x}." for what, x in rejected.items() if x),
        ]

    def sources_of(self, name: str) -> list[str]:
        """The columns from which this one is derived, directly or through others.

        The previous trial's value is another trial's, so its column is a confound and no source.
        """
        found = [name]
        for new in reversed(self.derived):
            found += new.columns if new.name in found and new.how != "previous" else ()
        return list(dict.fromkeys(found[1:]))
