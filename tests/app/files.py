import numpy as np

from neuroweft.simulate import simulate


def saved_trials(folder, name="trials.npz", shape=(60, 8, 12), random_state=0):
    trials = simulate(shape=shape, n_classes=3, random_state=random_state).trials
    np.savez(folder / name, data=trials.data, direction=trials.table["direction"].to_numpy())
    return folder / name
