"""Experiments whose activity owes nothing to the label, unless ``effect`` is 1.

Each takes a random generator and the effect, and gives trials and arguments for `decode`.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from neuroweft.data.trials import Trials

CHANNELS, BINS = 10, 4


def wander(rng, count, width=CHANNELS, memory=0.97):
    start = memory * rng.normal(size=(1, width))
    steps = np.sqrt(1 - memory**2) * rng.normal(size=(count, width))
    return lfilter([1], [1, -memory], steps, axis=0, zi=start)[0]


def offsets(rng, parts, size=0.6):
    return size * rng.normal(size=(parts.max() + 1, CHANNELS))[parts]


def code(rng, y):
    """A pattern of unit size for each class, or one that grows with a quantity."""
    if y.dtype.kind == "f":
        return np.outer((y - y.mean()) / y.std(), rng.choice([-1, 1], CHANNELS))
    patterns = np.linalg.qr(rng.normal(size=(CHANNELS, y.max() + 1)))[0].T
    return np.sqrt(2 * CHANNELS) * patterns[y]


def recorded(rng, y, effect, nuisance=0.0, **columns):
    means = nuisance + 0.35 * effect * code(rng, y)
    data = means[..., None] + rng.normal(size=(len(y), CHANNELS, BINS))
    return Trials(data, table={**columns, "y": y})


def mixed(rng, trials):
    return trials.take(rng.permutation(len(trials)))


def sticky(rng, count, n_classes, stay):
    changes = rng.random(count) > stay
    return rng.integers(n_classes, size=count + 1)[changes.cumsum()]


def plain(rng, effect):
    return recorded(rng, rng.permutation(90) % 3, effect), {}


def overlapping_windows(rng, effect):
    """Windows slide over a recording whose state changes now and then. The rows are shuffled."""
    state = np.repeat(np.arange(16) % 2, rng.integers(30, 60, 16))
    signal = rng.normal(size=(len(state), CHANNELS)) + 0.3 * effect * code(rng, state)
    windows = sliding_window_view(signal, 12, axis=0)[::3]
    return mixed(rng, Trials(windows, table={"y": state[6::3][: len(windows)]})), {}


def crops_of_trials(rng, effect):
    """Each trial is cut into four windows that overlap, with a baseline of their own."""
    y = rng.permutation(40) % 2
    signal = rng.normal(size=(40, CHANNELS, 16))
    signal += 0.15 * effect * code(rng, y)[..., None] * np.arange(16)
    crops = np.concatenate([signal[..., start : start + 10] for start in (0, 2, 4, 6)])
    return mixed(rng, Trials(crops - crops[..., :1], table={"y": np.tile(y, 4)})), {}


def jittered_copies(rng, effect):
    trials = recorded(rng, rng.permutation(50) % 2, effect).take(np.tile(np.arange(50), 3))
    return mixed(rng, trials.replace(data=rng.normal(trials.data, 0.1))), {}


def oversampled_class(rng, effect):
    trials = recorded(rng, 1 * (rng.permutation(120) < 24), effect)
    rare = np.flatnonzero(trials.table["y"])
    return mixed(rng, trials.take(np.r_[0:120, rng.choice(rare, 72)])), {}


def sticky_choices(rng, effect):
    return recorded(rng, sticky(rng, 300, 3, 0.7), effect, 0.6 * wander(rng, 300)), {}


def learning_in_sorted_rows(rng, effect):
    """Errors grow rare and the activity drifts. Only a counter tells the order."""
    y = 1 * (rng.random(300) < np.linspace(0.3, 0.9, 300))
    drift = np.outer(np.linspace(-1, 1, 300), rng.normal(size=CHANNELS))
    trials = recorded(rng, y, effect, drift, k=np.arange(300) + 101)
    return trials.take(np.argsort(y, kind="stable")), {}


def tiring_subjects(rng, effect):
    """Everyone's hit rate falls, and everyone's activity changes in the same way."""
    through, who = np.tile(np.linspace(0, 1, 60), 7), np.arange(420) // 60
    y = 1 * (rng.random(420) < 0.85 - 0.55 * through)
    drift = np.outer(through, 1.5 * rng.normal(size=CHANNELS))
    return recorded(rng, y, effect, drift + offsets(rng, who, 0.3), participant=who), {}


def same_order_for_all(rng, effect):
    """Everyone does one condition and then the other, while the electrodes settle."""
    through, who = np.tile(np.linspace(0, 1, 40), 8), np.arange(320) // 40
    drift = np.outer(through, rng.normal(size=CHANNELS))
    y = 1 * (through > 0.5)
    return recorded(rng, y, 2 * effect, drift + offsets(rng, who, 0.3), Mouse=who), {}


def pictures_of_two_kinds(rng, effect):
    """Each picture has a response of its own, in everyone, but its kind has none."""
    picture = rng.permuted(np.tile(np.arange(32) // 2, (7, 1)), axis=1).ravel()
    columns = {"subject": np.arange(224) // 32, "picture": picture}
    return recorded(rng, picture % 2, 2 * effect, offsets(rng, picture), **columns), {}


def three_diagnoses(rng, effect):
    who = np.arange(180) // 12
    names = np.array([f"AB{number}" for number in rng.permutation(15)])[who]
    columns = {"kennung": names, "visit": np.arange(180) % 2}
    return mixed(rng, recorded(rng, who % 3, 2.5 * effect, offsets(rng, who), **columns)), {}


def ages(rng, effect):
    who = np.arange(180) // 6
    age = rng.uniform(20, 80, 30)[who]
    return recorded(rng, age, 2 * effect, offsets(rng, who), case=who), {}


def uneven_rigs_in_shuffled_rows(rng, effect):
    rig = np.arange(300) // 60
    y = 1 * (rng.random(300) < rng.permutation([0.2, 0.35, 0.5, 0.65, 0.8])[rig])
    return mixed(rng, recorded(rng, y, effect, offsets(rng, rig), rig=rig)), {}


def reseated_between_blocks(rng, effect):
    block = np.repeat(np.arange(18), rng.integers(8, 16, 18))
    y = np.concatenate([rng.permutation(3) for _ in range(6)])[block]
    return recorded(rng, y, 2 * effect, offsets(rng, block)), {}


def three_long_blocks(rng, effect):
    y = np.arange(150) // 50
    return recorded(rng, y, effect, 0.5 * wander(rng, 150)), {}


def own_codes(rng, effect):
    who, y = np.arange(240) // 30, rng.permuted(np.tile([0, 1, 2], (8, 10)), axis=1).ravel()
    return recorded(rng, y, 1.5 * effect, offsets(rng, 3 * who + y, 0.4), rat_id=who), {}


def curved_confound(rng, effect):
    speed = rng.normal(size=300)
    y = 1 * (speed + rng.normal(size=300) > 0.5)
    running = np.outer(np.maximum(speed, 0) ** 2, rng.normal(size=CHANNELS))
    return recorded(rng, y, effect, running, speed=speed), {"confounds": "speed"}


def padded_with_zeros(rng, effect):
    y = rng.permutation(90) % 3
    data = rng.gamma(4, size=(90, CHANNELS, 12)) + 1.2 * effect * np.abs(code(rng, y))[..., None]
    data *= np.arange(12) < rng.integers(4, 8, 90)[:, None, None] + 2 * y[:, None, None]
    return Trials(data, table={"y": y}, kind="emg"), {}


def dropouts(rng, effect):
    y = rng.permutation(100) % 2
    data = rng.poisson(0.4 * (1 + effect * y)[:, None, None], (100, CHANNELS, 8)).astype(float)
    data[rng.random(data.shape) < 0.05 + 0.35 * y[:, None, None]] = np.nan
    return Trials(data, table={"y": y}, kind="spikes"), {}


def treated_by_cage(rng, effect):
    mouse = np.arange(216) // 6
    cage = mouse // 3
    own = offsets(rng, mouse, 0.3) + offsets(rng, cage)
    return recorded(rng, cage % 2, 3 * effect, own, mouse=mouse, cage=cage), {}


def windows_of_repetitions(rng, effect):
    """Each repetition of a gesture gives eight windows, and the rows are shuffled."""
    contraction = np.arange(192) // 8
    columns = {"repetition": contraction // 4, "window": np.arange(192) % 8}
    own = offsets(rng, contraction, 0.5)
    return mixed(rng, recorded(rng, contraction % 4, 1.5 * effect, own, **columns)), {}


def lopsided_crossover(rng, effect):
    """Most animals got the drug second, and every second session differs from the first."""
    sitting = np.arange(320) // 8
    animal, second = np.divmod(sitting, 2)
    own = offsets(rng, sitting, 0.2) + offsets(rng, animal, 0.3) + offsets(rng, second)
    return recorded(rng, second ^ (animal < 5), 2 * effect, own, animal=animal, session=second), {}


def older_patients(rng, effect):
    who = np.arange(216) // 6
    age = (rng.normal(50, 8, 36)[who] + 11 * (who % 2)).round()
    own = offsets(rng, who, 0.3) + np.outer(age / 10, rng.normal(size=CHANNELS))
    return recorded(rng, who % 2, 2.5 * effect, own, patient=who, age=age), {}


def unnamed_people(rng, effect):
    trials, _ = own_codes(rng, effect)
    return trials.replace(table=trials.table.rename(columns={"rat_id": "ID"})), {}


def clock_as_text(rng, effect):
    y, seconds = np.arange(240) // 20 % 2, 30 + 7 * np.arange(240)
    clock = [f"14:{each // 60:02}:{each % 60:02}" for each in seconds]
    return mixed(rng, recorded(rng, y, 1.5 * effect, 0.7 * wander(rng, 240), wann=clock)), {}


def two_blocks_with_faint_drift(rng, effect):
    drift = np.outer(np.linspace(-0.25, 0.25, 120), rng.normal(size=CHANNELS))
    return recorded(rng, np.arange(120) // 60, effect, drift), {}


DESIGNS = {
    each.__name__: each
    for each in (
        *(plain, overlapping_windows, crops_of_trials, jittered_copies, oversampled_class),
        *(sticky_choices, learning_in_sorted_rows, tiring_subjects, same_order_for_all),
        *(pictures_of_two_kinds, three_diagnoses, ages, uneven_rigs_in_shuffled_rows),
        *(reseated_between_blocks, three_long_blocks, own_codes, curved_confound),
        *(padded_with_zeros, dropouts, treated_by_cage, windows_of_repetitions, lopsided_crossover),
        *(older_patients, unnamed_people, clock_as_text, two_blocks_with_faint_drift),
    )
}
UNTESTABLE = ("three_long_blocks",)
"""No test can tell their label from drift, with an effect or without."""
