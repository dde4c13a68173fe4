"""The synergies that the authors of the gait recordings stored with them."""

import warnings
from types import SimpleNamespace

import numpy as np


def stored_synergies(recordings):
    import rdata

    with warnings.catch_warnings(action="ignore"):  # it has no converter for their R class
        people = rdata.read_rda(recordings / "gait" / "SYNS.RData")["SYNS"]
    return [
        SimpleNamespace(
            name=str(name),
            emg=np.asarray(person["V"], dtype=float),
            weights=np.asarray(person["M"], dtype=float).T,
            r2=float(person["R2"][0]),
        )
        for name, person in people.items()
    ]
