"""Time curves against MNE's, with the same LDA, folds and one thread.

MNE is timed on some of the windows where all would take minutes, and on one labelling: its time
is proportional to both. The curves are the best of three runs.
"""

import os

import numpy as np
from mne.decoding import GeneralizingEstimator, SlidingEstimator, cross_val_multiscore
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

import neuroweft as nw
from neuroweft.analyses.decoding.across_time import decode_across_time
from tests.benchmarks.timing import row, timed
from tests.decoding_data import PLAIN, planted

PROBLEMS = [((200, 8, 50), 2), ((200, 500, 50), 2), ((1200, 8, 30), 60), ((1200, 500, 8), 60)]
PERMUTATIONS = 1000


def folds_of(result):
    return [(fold.train, fold.test) for fold in result.design.folds]


def lda():
    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=PLAIN["shrinkage"])


def mne_curve(data, labels, folds):
    estimator = SlidingEstimator(lda(), verbose=False)
    return cross_val_multiscore(estimator, data, labels, cv=folds, verbose=False).mean(axis=0)


def mne_matrix(data, labels, folds, n_trained):
    for train, test in folds:
        estimator = GeneralizingEstimator(lda(), verbose=False)
        estimator.fit(data[train, :, :n_trained], labels[train]).score(data[test], labels[test])


def compare(shape, n_classes):
    trials = planted(shape, n_classes, strength=1.5 / np.sqrt(shape[1]))
    data, labels, settings = trials.data, trials.classes("label")[0], PLAIN | {"width": 1}
    some = shape[2] if shape[1] < 100 else 8
    ours, curve = timed(lambda: nw.decode_over_time(trials, **settings), 3)
    folds = folds_of(curve)
    theirs, expected = timed(lambda: mne_curve(data[..., :some], labels, folds), 3)
    theirs *= shape[2] / some
    our_matrix, _ = timed(lambda: decode_across_time(trials, step=1, **settings), 2)
    their_matrix = timed(lambda: mne_matrix(data, labels, folds, some))[0] * shape[2] / some
    tested = settings | {"permutations": PERMUTATIONS}
    each = timed(lambda: nw.decode_over_time(trials, **tested).significant)[0] / (PERMUTATIONS + 1)
    row(
        " × ".join(map(str, shape)),
        n_classes,
        f"{ours:.3g} s, {theirs / ours:.0f}×",
        f"{our_matrix:.3g} s, {their_matrix / our_matrix:.0f}×",
        f"{1000 * each:.3g} ms, {theirs / each:.0f}×",
        100 * float(np.abs(curve.accuracy[:some] - expected).mean()),
    )


def main():
    os.environ["NEUROWEFT_THREADS"] = "1"
    row("Trials × channels × bins", "Classes", "Curve", "Matrix", "Labelling", "Points apart")
    row(*["---"] * 6)
    with threadpool_limits(1):
        for shape, n_classes in PROBLEMS:
            compare(shape, n_classes)


if __name__ == "__main__":
    main()
