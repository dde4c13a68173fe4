import numpy as np
from scipy.io import savemat

from neuroweft.simulate import simulate


def saved_trials(folder, name="trials.npz", shape=(60, 8, 12), random_state=0):
    trials = simulate(shape=shape, n_classes=3, random_state=random_state).trials
    np.savez(folder / name, data=trials.data, direction=trials.table["direction"].to_numpy())
    return folder / name


def saved_session(folder, name="session.mat", n_trials=40):
    """Spikes with two events. One neuron tells the side from 0.1 to 0.3 s after the second."""
    rng = np.random.default_rng(0)
    cues = 1 + 3.0 * np.arange(n_trials)
    moves, sides = cues + rng.uniform(0.7, 1.3, n_trials), rng.permutation(n_trials) % 2
    bursts = (moves[sides == 1, None] + rng.uniform(0.1, 0.3, (n_trials // 2, 30))).ravel()
    trains = [np.sort(rng.uniform(0, 3 * n_trials + 2, 15 * n_trials)) for _ in range(4)]
    trains[0] = np.sort(np.r_[trains[0], bursts])
    neurons = np.array([(train,) for train in trains], [("spike_times", object)])
    events = {"cue_time": cues, "move_time": moves, "side": sides}
    savemat(folder / name, {"neurons": neurons, "trials": events})
    return folder / name
