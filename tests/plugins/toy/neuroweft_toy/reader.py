import json

import numpy as np
import pandas as pd

from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.recording import Epochs
from neuroweft.tasks import Progress


def read_toy(path):
    yield Progress(0.0, "Reading")
    file = json.loads(path.read_bytes())
    trials = Epochs(
        values=np.array(file["values"]),  # (trial, channel, time)
        channels=file["channels"],
        times=np.array(file["times"]),
        table=pd.DataFrame({"side": file["side"]}),
    )
    return Contents({"trials": trials})
