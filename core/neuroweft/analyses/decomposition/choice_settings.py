"""The options of choosing the number of modules."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from neuroweft.analyses.decomposition.quality import MEASURES, Measure
from neuroweft.data.trials import Trials
from neuroweft.settings import Auto, Settings, Shown

Rule = Literal["held_out", "knee", "threshold", "decoding"]
RULES: dict[Rule, str] = {
    "held_out": "Held-out error",
    "knee": "Knee",
    "threshold": "Threshold",
    "decoding": "Decoding",
}
_Share = Annotated[float, Field(gt=0, lt=1)]
_FOR_THRESHOLD = {"rule": ("threshold",)}


class ChoiceSettings(Settings):
    rule: Annotated[
        Auto | Rule,
        Shown(
            "Rule",
            "Which rule decides; all are shown. Auto is the knee for EMG, else the held-out error.",
            labels=RULES,
        ),
    ] = "auto"
    max_modules: Annotated[
        Annotated[int, Field(ge=1, le=100)] | Auto,
        Shown(
            "Most modules",
            "Of each kind. The knee depends on it. For EMG, Auto is three quarters of the muscles.",
        ),
    ] = "auto"
    per: Annotated[
        str | None,
        Shown(
            "Separately for each",
            "Choose for each value of this column on its own, such as each person.",
            choices="columns",
        ),
    ] = None
    measure: Annotated[
        Measure,
        Shown(
            "Measure",
            "R² is about the mean. VAF is about zero, and so is always higher.",
            labels=MEASURES,
            when=_FOR_THRESHOLD,
        ),
    ] = "r2"
    threshold: Annotated[
        _Share, Shown("Threshold", "The share of the variance to explain.", when=_FOR_THRESHOLD)
    ] = 0.9
    channel_threshold: Annotated[
        _Share | None,
        Shown(
            "In every channel",
            "The share that must also be explained in each channel, such as 0.75.",
            when=_FOR_THRESHOLD,
        ),
    ] = None

    def rule_for(self, trials: Trials) -> Rule:
        if self.rule == "auto":
            return "knee" if trials.kind == "emg" else "held_out"
        return self.rule

    def ruled_out(self, trials: Trials) -> Mapping[str, Mapping[Any, str]]:
        unlabelled = trials.table.columns.empty
        return {"rule": {"decoding": "These trials have no label."}} if unlabelled else {}
