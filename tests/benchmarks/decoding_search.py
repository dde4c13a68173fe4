"""The default analysis against the same search with scikit-learn and multiplicative updates.

The plain search would take hours, so each distinct piece of it is timed once, in CPU time, and
multiplied by how often it recurs. It is spared the candidates with over 1000 features, the score
without modules and the modules on display, so the ratios are lower bounds. Give the numbers of
some problems to run only those.
"""

import os
import sys
import time

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

import neuroweft as nw
from neuroweft.analyses.registry import analysis_task
from neuroweft.decoding.features import Features, learn_steps
from neuroweft.decoding.plan import plan_for
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.benchmarks.peers import multiplicative_updates
from tests.benchmarks.timing import row

PROBLEMS = [((200, 8, 30), 2), ((200, 500, 30), 2), ((600, 8, 30), 60), ((600, 500, 30), 60)]
INNER_FOLDS = 4
FITTED_TRIALS = 200


def seconds(function, *arguments, **keywords):
    start = time.process_time()
    function(*arguments, **keywords)
    return time.process_time() - start


def ours(trials):
    """Seconds until the accuracy is known, and until the p-value is."""
    start, marks = time.process_time(), {}
    task = analysis_task(trials, nw.Recipe())
    finish(task, lambda progress: marks.setdefault(progress.message, time.process_time() - start))
    return marks["Scored"], time.process_time() - start


def fit_and_score(features, labels):
    lda, held = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1), len(labels) // INNER_FOLDS
    return lda.fit(features[held:], labels[held:]).score(features[:held], labels[:held])


def plain(trials):
    """Seconds for the modules, and for the search with one labelling."""
    plan = finish(plan_for(trials, nw.Recipe()))
    train, n_folds = plan.design.folds[0].train, len(plan.design.folds)
    features = Features(plan, finish(learn_steps(plan, train)), train, len(train))
    scalings = {candidate.scaling for candidate in plan.candidates}
    searching, first = 0.0, plan.candidates[0]
    for index, candidate in enumerate(plan.candidates):
        if candidate.scaling == first.scaling and candidate.size <= 1000:
            values = finish(features.of(index))[:, 0].astype(float)
            searching += seconds(fit_and_score, values, plan.design.values[train])
    smoothed = plan.prepared.values[first.smoothing]
    data = np.ascontiguousarray(np.sqrt(smoothed[train[:FITTED_TRIALS], 0].mT), float)
    fits = {sizes for candidate in plan.candidates for sizes in candidate.fits}
    fitting = sum(seconds(multiplicative_updates, data, 0, **dict(s)) for s in fits)
    repeats = n_folds * len(scalings)
    return fitting * repeats, searching * repeats * INNER_FOLDS * len(plan.shrinkages)


def main():
    os.environ["NEUROWEFT_THREADS"] = "1"
    row("Trials × channels × bins", "Classes", "Accuracy", "With 199 permutations")
    row(*["---"] * 4)
    for shape, n_classes in [PROBLEMS[int(number)] for number in sys.argv[1:]] or PROBLEMS:
        trials = simulate(shape=shape, n_classes=n_classes).trials
        with threadpool_limits(1):
            fitting, searching = plain(trials)
            scored, tested = ours(trials)
        row(
            " × ".join(map(str, shape)),
            n_classes,
            f"{scored:.2g} s, {(fitting + searching) / scored:.0f}×",
            f"{tested:.2g} s, {(fitting + 200 * searching) / tested:.0f}×",
        )


if __name__ == "__main__":
    main()
