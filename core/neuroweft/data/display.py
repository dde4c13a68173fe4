"""How trials show themselves at a prompt and in a notebook, given their ``vars``."""

from collections.abc import Mapping
from html import escape
from typing import Any

_NAMED_PARTS = "table", "channel_table", "behaviour"


def as_line(parts: Mapping[str, Any]) -> str:
    named = [f"{part}: {_few(parts[part], 4)}" for part in _NAMED_PARTS if list(parts[part])]
    return f"<Trials: {'; '.join([_size(parts), *named])}>"


def as_html(parts: Mapping[str, Any]) -> str:
    rows = {
        "Trials": _size(parts),
        **{part: parts[part] for part in ("name", "kind", "unit")},
        "times": "{:.4g} to {:.4g} {}".format(*parts["times"][[0, -1]], parts["time_unit"]),
        **{part: _few(parts[part], 12) for part in ("channels", *_NAMED_PARTS)},
        "notes": " ".join(parts["notes"]),
    }
    cells = (
        f'<tr><th>{title}</th><td style="text-align: left">{escape(text)}</td></tr>'
        for title, text in rows.items()
        if text
    )
    return f"<table>{''.join(cells)}</table>"


def _size(parts: Mapping[str, Any]) -> str:
    return "{} trials × {} channels × {} bins".format(*parts["data"].shape)


def _few(names: Any, most: int) -> str:
    names = list(names)
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
