"""What MNE's recordings and epochs say of their channels and events. MNE itself is not needed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_BRAIN = {"eeg", "mag", "grad", "ecog", "seeg", "dbs"}
_VOLTS = {"eeg", "ecog", "seeg", "dbs", "eog", "ecg", "emg"}
_FIF_UNITS = {107: "V", 112: "T", 201: "T/m"}


def are_epochs(data: object) -> bool:
    return all(hasattr(data, name) for name in ("get_data", "get_channel_types", "events"))


def signal_channels(recording: Any) -> tuple[list[int], dict[str, Any]]:
    """The indices of all but the trigger channels, and what is known of them."""
    import pandas as pd

    types = recording.get_channel_types()
    picks = [index for index, kind in enumerate(types) if kind != "stim"]
    channels, kinds = [recording.info["chs"][i] for i in picks], {types[i] for i in picks}
    names = [channel["ch_name"] for channel in channels]
    table = pd.DataFrame(
        {
            "type": [types[index] for index in picks],
            "unit": [_FIF_UNITS.get(int(channel["unit"])) for channel in channels],
            "quality": ["bad" if name in recording.info["bads"] else "good" for name in names],
        }
    )
    places = np.reshape([channel["loc"][:3] for channel in channels], (-1, 3))
    if (
        placed := np.nan_to_num(places).any(axis=1, keepdims=True)
    ).any():  # zeros also mean unknown
        table[["x", "y", "z"]] = np.where(placed, places, np.nan)
    return picks, {
        "channels": names,
        "channel_table": table,
        "kind": "eeg" if kinds & _BRAIN else "emg" if "emg" in kinds else "other",
        "unit": "V" if kinds - {"misc"} and kinds - {"misc"} <= _VOLTS else "",
    }


def doubtful_channels(known: dict[str, Any]) -> list[str]:
    """A note on those that are kept, though a decoder would read their artefacts too."""
    table = known["channel_table"]
    doubtful = (table["quality"] == "bad") | ~table["type"].isin(_BRAIN) & (known["kind"] == "eeg")
    names = ", ".join(f"“{name}”" for name in np.array(known["channels"])[doubtful])
    return [f"Channels that are marked bad or are no brain signal were kept: {names}."] * bool(
        names
    )


def event_columns(epochs: Any) -> pd.DataFrame:
    import pandas as pd

    names = {code: name for name, code in epochs.event_id.items()}
    table = pd.DataFrame({"event": [names.get(code, str(code)) for code in epochs.events[:, 2]]})
    if epochs.metadata is not None:
        table = table.assign(**{str(n): c.to_numpy() for n, c in epochs.metadata.items()})
    return table
