"""A result made of what an analysis from another package returns."""

from dataclasses import dataclass
from typing import Any

from neuroweft.findings import Describable, Findings, Result


@dataclass(frozen=True)
class Wrapped(Result):
    """It has the attributes of ``outcome`` too."""

    outcome: Describable | Findings

    def findings(self) -> Findings:
        return self.outcome if isinstance(self.outcome, Findings) else self.outcome.findings()

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("outcome"), name)
