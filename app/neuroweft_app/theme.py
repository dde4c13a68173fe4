"""The look of the window, light or dark as the system is."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

Theme = Literal["system", "light", "dark"]

_LIGHT = {
    "window": "#f3f4f6",
    "page": "#ffffff",
    "text": "#1c2026",
    "hint": "#5d6571",
    "line": "#d5d9df",
    "accent": "#0068a5",
    "on_accent": "#ffffff",
    "error": "#b3261e",
    "error_ground": "#fdecea",
    "asked": "#b45309",
    "button": "#fafbfc",
}
_DARK = {
    "window": "#26292e",
    "page": "#1a1c20",
    "text": "#e4e6ea",
    "hint": "#a0a7b2",
    "line": "#41464e",
    "accent": "#56b4e9",
    "on_accent": "#10141a",
    "error": "#ffb4ab",
    "error_ground": "#4a2522",
    "asked": "#f5b041",
    "button": "#34383f",
}
_STYLE = """
[role="page"] {{ background: {page}; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="title"] {{ font-size: 22pt; font-weight: 600; }}
QLabel[role="sentence"] {{ font-size: 11pt; }}
QLabel[role="hint"] {{ color: {hint}; }}
QLabel[role="caption"] {{ color: {hint}; font-size: 8pt; }}
QLabel[role="asked"] {{ color: {asked}; font-weight: 600; }}
QLabel[role="error"] {{
    color: {error}; background: {error_ground}; padding: 7px; border-radius: 4px;
}}
QFrame[role="check"] {{ background: {page}; border: 1px solid {line}; border-radius: 4px; }}
QFrame[role="drop"] {{ border: 2px dashed {line}; border-radius: 10px; }}
QPushButton[role="question"] {{
    background: {button}; border: 1px solid {line}; border-radius: 6px;
}}
QPushButton[role="question"]:hover, QPushButton[role="question"]:focus {{ border-color: {accent}; }}
QPushButton[role="link"] {{ color: {accent}; border: none; padding: 3px; text-align: left; }}
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus {{ text-decoration: underline; }}
QToolButton[role="fold"] {{ border: none; padding: 3px 0; }}
QToolButton[role="fold"]:focus {{ color: {accent}; }}
QPushButton[role="main"] {{
    background: {accent}; color: {on_accent}; font-weight: 600;
    border: 1px solid {accent}; border-radius: 3px; padding: 4px 22px;
}}
QPushButton[role="main"]:focus, QPushButton[role="main"]:hover {{ border-color: {text}; }}
QPushButton[role="main"]:disabled {{ background: {line}; color: {hint}; border-color: {line}; }}
"""


def apply_theme(app: QApplication, theme: Theme = "system") -> None:
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colours = _DARK if theme == "dark" or (theme == "system" and system_is_dark) else _LIGHT
    palette = QPalette(QColor(colours["button"]), QColor(colours["window"]))
    role = QPalette.ColorRole
    inks = (role.WindowText, role.Text, role.ButtonText)
    for name, roles in {
        "text": (*inks, role.ToolTipText),
        "page": (role.Base, role.ToolTipBase),
        "window": (role.AlternateBase,),
        "hint": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Link, role.Accent),
        "on_accent": (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colours[name]))
    for each in (*inks, role.PlaceholderText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor("#8a8f98"))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(_STYLE.format(**colours))
