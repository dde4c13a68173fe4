"""Before a run: what could fake its result, what is done about it, and a click to put it right."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from neuroweft.findings import Caveat
from neuroweft.stats.settings import DecodingSettings
from neuroweft_app.session import Session
from neuroweft_app.widgets import column, empty, plain_label, tooltip


class DesignCheck(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "check")
        self.heading, self.text = plain_label(role="heading"), plain_label()
        self.corrections: list[QPushButton] = []
        self._links = column()
        self._links.setSpacing(0)
        layout = column(self.heading, self.text, parent=self, margin=7)
        layout.setSpacing(3)
        layout.addLayout(self._links)
        session.design_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        design, settings = self._session.design, self._session.recipe.decoding
        self.setVisible(design is not None)
        empty(self._links)
        self.corrections.clear()
        if design is None:
            return
        self.heading.setText(f"Design check: {design.verdict}")
        self.text.setText("\n\n".join(design.risks))
        offered = dict(filter(None, (_correction(each, settings) for each in design.caveats)))
        for words, change in offered.items():
            link = QPushButton(words.replace("&", "&&"))
            link.setProperty("role", "link")
            link.setToolTip(tooltip(words))
            link.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            link.clicked.connect(partial(self._correct, change))
            self._links.addWidget(link)
            self.corrections.append(link)

    def _correct(self, change: dict[str, Any]) -> None:
        recipe = self._session.recipe
        self._session.edit_recipe(recipe.changed(decoding=recipe.decoding.changed(**change)))


def _correction(caveat: Caveat, settings: DecodingSettings) -> tuple[str, dict[str, Any]] | None:
    """What only the user can know, or a way to take that back."""
    if caveat.topic == "drift":
        return "Declare the trials interleaved", {"order": None}
    if caveat.topic in ("column", "covariate") and caveat.column != settings.group:
        marked = (*settings.stimulus, caveat.column)
        return f"Mark “{caveat.column}” as stimulus", {"stimulus": marked}
    if caveat.topic == "marked" and caveat.column in settings.stimulus:
        kept = tuple(name for name in settings.stimulus if name != caveat.column)
        return f"Unmark “{caveat.column}”", {"stimulus": kept}
    if (caveat.kind, caveat.topic) == ("override", "order"):
        return "Go by the order of the rows again", {"order": "auto"}
    return None
