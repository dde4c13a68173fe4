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
    """``shaped`` is the selection of the open trials that the figures were made with.

    numbered : whether their trials' numbers count all that were kept, and not a part of those
    """

    session: Session
    shaped: Shaped
    numbered: bool = True

    def marks(self) -> Marks:
        picked, kept = self.session.picked, self.shaped.trials
        rows = np.array(picked.trials * self.numbered, int)
        return Marks(
            tuple(kept.cumsum()[rows[kept[rows]]].tolist()),
            frozenset(self.shaped.names[row] for row in picked.channels),
            picked.group and Subject("class", picked.group[1], picked.group[0]),
            np.flatnonzero(kept) + 1 if self.numbered else None,
        )

    def click(self, subject: Subject, adding: bool) -> None:
        """A second click lets go of it."""
        before = self.session.picked
        self.pick(subject, adding)
        if self.session.picked == before and subject.kind == "channel":
            self.session.pick(channels=())
        elif self.session.picked == before:
            self.session.pick(trials=(), group=None)

    def pick(self, subject: Subject, adding: bool = False) -> None:
        """``adding`` puts it among the others that are picked, or takes it out of them."""
        session, shaped, name = self.session, self.shaped, subject.name
        rows, picked = np.flatnonzero(shaped.trials), session.picked
        count = len(rows) if self.numbered else 0
        if subject.kind == "channel" and name in shaped.names:
            session.pick(channels=_with(picked.channels * adding, shaped.names.index(name)))
        elif subject.kind == "trial" and name.isdecimal() and 0 < int(name) <= count:
            session.pick(trials=_with(picked.trials * adding, int(rows[int(name) - 1])), group=None)
        elif subject.kind == "class" and subject.column and subject.column in shaped.table:
            own = rows[class_names(shaped.table[subject.column])[rows] == name]
            session.pick(trials=tuple(own.tolist()), group=(subject.column, name))


def _with(others: tuple[int, ...], row: int) -> tuple[int, ...]:
    return tuple(sorted({*others} ^ {row}))
