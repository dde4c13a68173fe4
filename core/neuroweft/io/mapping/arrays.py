"""Give roles to the axes of arrays and cells, from the vectors that lie beside them."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.clocks import clocked
from neuroweft.io.mapping.events import names_events
from neuroweft.io.mapping.vectors import channels_from, is_label, times_from, vectors
from neuroweft.io.readers.contents import Block, Nest, Stack, Table
from neuroweft.io.readers.limits import check_variable
from neuroweft.io.readers.recording import (
    Continuous,
    Epochs,
    Recording,
    Spikes,
    in_order,
    no_columns,
    padded,
)

Axes = tuple[str, ...]
_MATRIX_AXES = (
    *(("channel", "time"), ("time", "channel"), ("trial", "time"), ("time", "trial")),
    *(("trial", "channel"), ("channel", "trial")),
)


def from_block(block: Block, tables: Sequence[Table], choices: Choices) -> Recording:
    values, names = block.values, block.names
    if len(values.shape) > 3:
        values = np.squeeze(_in_memory(values))
    shape = values.shape
    if len(shape) > 4:
        raise InputError(
            f"The data has {len(shape)} axes. Save it as trial × channel × time, with at most one"
            " more axis for the condition."
        )
    roles = ("condition", "trial", "channel", "time")[-len(shape) :]
    options = _MATRIX_AXES if len(shape) == 2 else tuple(permutations(roles))
    # Events that are as many as a matrix has rows do not make those rows trials.
    hints = [
        t for t in tables if len(shape) > 2 or not names_events(t) or len(t.frame) == max(shape)
    ]
    axes = _pick_axes(shape, options, hints, choices)
    size = dict(zip(axes, shape, strict=True))
    given = names.get(axes.index("channel")) if "channel" in axes else None
    channels = channels_from(size.get("channel", 1), tables, given)
    times = times_from(size.get("time", 1), tables, choices)
    if "trial" not in axes:
        signal = Continuous(
            read=lambda a, b: values[:, a:b] if axes[0] == "channel" else values[a:b].T,
            length=size["time"],
            **channels,
        )
        return signal if times is None else clocked(signal, times, choices.notes)
    order = [axes.index(role) for role in ("condition", "trial", "channel", "time") if role in axes]
    ordered = _in_memory(values).transpose(order)
    values = ordered.reshape(-1, size.get("channel", 1), size.get("time", 1))
    table = no_columns(len(values))
    if "condition" in axes:
        table["condition"] = np.arange(len(values)) // size["trial"] + 1
    return Epochs(values=values, table=table, times=times, **channels)


def from_stack(stack: Stack, tables: Sequence[Table], choices: Choices) -> Epochs:
    shapes = np.array([matrix.shape for matrix in stack.matrices if matrix.size])
    options = [axes for axes in _MATRIX_AXES[:2] if not np.ptp(shapes[:, axes.index("channel")])]
    if not options:
        raise InputError(
            "The trials differ in both their numbers of rows and of columns. Give each trial the"
            " same channels."
        )
    axes = _pick_axes(tuple(shapes.max(0)), options, tables, choices, " per trial")
    empty = np.empty((shapes[0, axes.index("channel")], 0), np.float32)
    values, lengths = padded(
        [(m if axes[0] == "channel" else m.T) if m.size else empty for m in stack.matrices]
    )
    return Epochs(
        values=values,
        table=stack.table,
        lengths=lengths,
        times=times_from(values.shape[2], tables, choices),
        **channels_from(values.shape[1], tables),
    )


def from_nest(nest: Nest, tables: Sequence[Table], choices: Choices) -> Spikes:
    cells = list(nest.cells)
    if cells[0].ndim == 1 and len(cells) > 1 and len({len(inner) for inner in cells}) == 1:
        cells, outer = [np.stack(cells)], no_columns(1)  # {trial}{neuron}, or the reverse
    else:
        outer = nest.table
    shape = cells[0].shape
    if len(shape) > 3 or any(inner.ndim != len(shape) for inner in cells):
        raise InputError("The cells of spike times differ in shape. Save each as neuron × trial.")
    roles = ("condition", "channel", "trial")[-len(shape) :]
    options = [("channel",), ("trial",)] if len(shape) == 1 else list(permutations(roles))
    steady = [
        axes
        for axes in options
        if "channel" not in axes or len({c.shape[axes.index("channel")] for c in cells}) == 1
    ]
    if not steady:
        raise InputError("The cells of spike times differ in their numbers of neurons.")
    each = f" for each of {len(cells):,} conditions" * (len(cells) > 1)
    axes = _pick_axes(shape, steady, tables if len(shape) > 1 else (), choices, each)
    if axes == ("channel",) and len(cells) == 1:
        trains = [in_order(train.ravel()) for train in cells[0]]
        return Spikes(trains=trains, **channels_from(len(trains), tables))
    order = [axes.index(role) for role in ("channel", "condition", "trial") if role in axes]
    n_units = shape[axes.index("channel")] if "channel" in axes else 1
    grids = [inner.transpose(order).reshape(n_units, -1) for inner in cells]
    table = outer.loc[outer.index.repeat([grid.shape[1] for grid in grids])].reset_index(drop=True)
    if "condition" in axes:
        conditions = np.arange(len(table)) // shape[axes.index("trial")]
        table["condition"] = conditions + 1
    trains, owners = [], []
    for row in np.hstack(grids):
        times = np.concatenate(list(row), axis=None, dtype=float)
        trial = np.repeat(np.arange(len(row)), [train.size for train in row])
        trains.append(times[np.isfinite(times)])
        owners.append(trial[np.isfinite(times)])
    return Spikes(trains=trains, owners=owners, table=table, **channels_from(n_units, tables))


def _in_memory(values: Any) -> Array:
    if not isinstance(values, np.ndarray):
        check_variable("The array", values.shape)
    return np.asarray(values)


def _pick_axes(
    shape: tuple[int, ...],
    options: Sequence[Axes],
    tables: Sequence[Table],
    choices: Choices,
    each: str = "",
) -> Axes:
    """The order that most vectors fit; among equals, the usual one, with time as the longest."""
    lengths = {role: {len(v) for v in vectors(tables, role)} for role in ("time", "channel")}
    lengths["trial"] = {len(v) for v in vectors(tables, "trial") if is_label(v)}

    def fit(axes: Axes) -> int:
        return sum(n in lengths.get(role, ()) for role, n in zip(axes, shape, strict=True))

    def likely(axes: Axes) -> bool:
        if axes == ("trial", "channel", "time"):
            return True
        return "time" in axes and shape[axes.index("time")] == max(shape)

    guess = max(options, key=lambda axes: (fit(axes), likely(axes)))
    sure = sum(fit(axes) == fit(guess) for axes in options) == 1
    worded = {
        axes: " × ".join(f"{n:,} {_PLURALS[role]}" for role, n in zip(axes, shape, strict=True))
        for axes in options
    }
    guessed = choices.is_open("axes")
    doubt = "" if sure else "The file does not say which axis is which."
    axes: Axes = choices.pick("axes", guess, worded, doubt)
    if axes not in options:
        raise InputError(
            f"The axes {', '.join(axes)} do not fit data of size {' × '.join(map(str, shape))}."
            f" Name each of its axes once, such as {', '.join(guess)}."
        )
    if guessed and not sure:
        choices.notes.add(f"The data was read as {worded[axes]}{each}.")
    return axes


_PLURALS = {"trial": "trials", "channel": "channels", "time": "samples", "condition": "conditions"}
