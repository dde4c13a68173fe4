"""Know trials by their content, wherever they came from."""

import hashlib
import json

from neuroweft.data.trials import Trials
from neuroweft.project.archive import pieces_of
from neuroweft.tasks import Progress, Task


def fingerprint_task(trials: Trials) -> Task[str]:
    """A digest of all that a project would hold of them: values, times, labels and notes."""
    from neuroweft.project.codec import Encoder  # needs pandas, and the window opens without it

    encoder = Encoder()
    digest = hashlib.sha256(json.dumps(encoder.encode(trials)).encode())
    for array in encoder.arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        for piece in pieces_of(array):
            digest.update(piece)
            yield Progress(1.0)
    return digest.hexdigest()
