"""Between what is picked among all imported trials, and figures of those that were analysed."""

from dataclasses import dataclass

import numpy as np

from neuroweft.figures.spec import Subject
from neuroweft.io.selection.applying import Shaped
from neuroweft.io.selection.rules import class_names
from neuroweft_app.plots.marks import Marks
from neuroweft_app.session import Session


@dataclass(frozen=True)
class Link:
    """``shaped`` is the selection of the open trials that the figures were made with."""

    session: Session
    shaped: Shaped

    def marks(self) -> Marks:
        picked, kept = self.session.picked, self.shaped.trials
        rows = np.array(picked.trials, int)
        return Marks(
            tuple(kept.cumsum()[rows[kept[rows]]].tolist()),
            frozenset(self.shaped.names[row] for row in picked.channels),
            picked.group and Subject("class", picked.group[1], picked.group[0]),
            np.flatnonzero(kept) + 1,
        )

    def pick(self, subject: Subject, adding: bool = False) -> None:
        """``adding`` puts it among the others that are picked, or takes it out of them."""
        session, shaped, name = self.session, self.shaped, subject.name
        rows, picked = np.flatnonzero(shaped.trials), session.picked
        if subject.kind == "channel" and name in shaped.names:
            session.pick(channels=_with(picked.channels * adding, shaped.names.index(name)))
        elif subject.kind == "trial" and name.isdecimal() and 0 < int(name) <= len(rows):
            session.pick(trials=_with(picked.trials * adding, int(rows[int(name) - 1])), group=None)
        elif subject.kind == "class" and subject.column and subject.column in shaped.table:
            own = rows[class_names(shaped.table[subject.column])[rows] == name]
            session.pick(trials=tuple(own.tolist()), group=(subject.column, name))


def _with(others: tuple[int, ...], row: int) -> tuple[int, ...]:
    return tuple(sorted({*others} ^ {row}))
