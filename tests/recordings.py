"""Where the real recordings are. They are not part of the project."""

import os
from pathlib import Path

RECORDINGS = Path(os.environ.get("NEUROWEFT_RECORDINGS", Path(__file__).parents[2] / "shared/data"))
