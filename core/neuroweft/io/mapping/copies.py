"""Rows that a table holds more than once."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.io.choices import Choices
from neuroweft.io.readers.limits import VALUES_PER_STEP
from neuroweft.tasks import Progress, Task


class CopiesDropped(Exception):
    """The table is to be arranged again, with only the rows that are ``kept``."""

    def __init__(self, kept: Array) -> None:
        self.kept = kept


def ask_about_copies(
    frame: pd.DataFrame, choices: Choices, telling: Callable[[Array], bool] = any
) -> Task[None]:
    """For rows that claim the same place: raises ``CopiesDropped`` if copies are to go.

    ``telling`` says of the copies whether they are more than chance.
    """
    hashes = np.empty(len(frame), np.uint64)
    for part in slices(len(frame), VALUES_PER_STEP / min(frame.shape[1], 100)):
        hashes[part] = pd.util.hash_pandas_object(frame.iloc[part], index=False)
        yield Progress(0.0)
    copies = pd.Index(hashes).duplicated(keep=False)
    if not copies.any():
        return
    copies[copies] = frame[copies].duplicated()
    question = (
        f"Some rows are exact copies of earlier ones ({copies.sum():,}, from row"
        f" {copies.argmax() + 1:,} of the data)."
    )
    if copies.any() and telling(copies) and choices.ask("drop_repeats", question, True):
        choices.notes.count("Rows that repeat exactly were dropped ({} in all).", copies.sum())
        raise CopiesDropped(~copies)
