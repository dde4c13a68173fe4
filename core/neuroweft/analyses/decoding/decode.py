"""Decode a label from whole trials."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from neuroweft.analyses.arguments import (
    Columns,
    Decoder,
    Label,
    Modules,
    Scaling,
    Values,
    prepare_call,
    run_call,
)
from neuroweft.analyses.decoding.balance import Balance, balance_task
from neuroweft.analyses.decoding.exploration import explored_sizes, run_and_explore
from neuroweft.analyses.decoding.result import Choice, Decoding, Exploration, with_exploration
from neuroweft.analyses.registry import Analysis
from neuroweft.analyses.shared import reporting
from neuroweft.analyses.shared.describe import describe_model
from neuroweft.analyses.shared.reporting import Account
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.decoding import validation
from neuroweft.decoding.candidates import Candidate
from neuroweft.decoding.features import hurried, spaced
from neuroweft.decoding.fold_runner import each_fold
from neuroweft.decoding.plan import Plan, design_for, make_plan, obstacle, plan_for
from neuroweft.decoding.question import Question
from neuroweft.decoding.search import Search
from neuroweft.decoding.validation import Tested
from neuroweft.findings import Findings
from neuroweft.models.base import Model
from neuroweft.recipe import Recipe
from neuroweft.settings import Auto, Settings
from neuroweft.stats.design import Design
from neuroweft.tasks import Progress, Task, finish, portion

_PREVIEW_VALUES = 3_000_000


def decode(
    trials: Trials,
    label: Label = None,
    *,
    model: Modules = "auto",
    decoder: Decoder = "auto",
    shrinkage: float | Auto = "auto",
    smoothing: float | Auto = "auto",
    scaling: Scaling = "auto",
    group: str | None = "auto",
    folds: int | Auto = "auto",
    permutations: int = 199,
    random_state: int | None = None,
    stimulus: Columns = (),
    subjects: str | None = "auto",
    order: str | None = "auto",
    confounds: Columns = (),
    across: str | None = None,
    train_on: Values = (),
    test_on: Values = (),
) -> Decoding:
    """How well ``label`` can be read from held-out trials. Defaults are those of the window.

    A value that is given is used as given. What is left on "auto" is searched within the
    training trials of each fold.

    Parameters
    ----------
    label : a column of the table, or one value for each trial
    model : an estimator such as ``SpaceByTime(8, 3)``, or ``None`` for no modules
    decoder : "lda", "poisson", "correlation", "logistic", "svm", "ridge", or a scikit-learn
        classifier or regressor such as ``SVC()``
    shrinkage : from 0 to 1
    smoothing : a Gaussian's standard deviation in seconds; 0 for none
    scaling : "root", "log", "rate", "standard", or ``None`` for the values as they are
    group : a column whose values are held out whole, or ``None``
    folds, permutations, random_state : 0 permutations for no test; no seed means the model's
    stimulus : columns that the design check must not take for people or sessions
    subjects : the column of people or animals, or ``None``
    order : the column that counts or times the trials, or ``None`` if they were interleaved
    confounds : columns to regress out
    across, train_on, test_on : a column, and its values to train on and to test on

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(60, 8, 10)).trials
    >>> result = nw.decode(trials, "direction", model=nw.SpaceByTime(3, 2), permutations=19)
    >>> result.accuracy > result.chance, result.p_value
    (True, 0.05)
    """
    return run_call("decode", locals())


def check_design(
    trials: Trials,
    label: Label = None,
    *,
    model: Modules = "auto",
    decoder: Decoder = "auto",
    shrinkage: float | Auto = "auto",
    smoothing: float | Auto = "auto",
    scaling: Scaling = "auto",
    group: str | None = "auto",
    folds: int | Auto = "auto",
    permutations: int = 199,
    random_state: int | None = None,
    stimulus: Columns = (),
    subjects: str | None = "auto",
    order: str | None = "auto",
    confounds: Columns = (),
    across: str | None = None,
    train_on: Values = (),
    test_on: Values = (),
) -> Design:
    """What could fake a result, and what `decode` would do about it with the same arguments.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(60, 8, 10)).trials
    >>> nw.check_design(trials, "direction").verdict
    'passed'
    """
    trials, recipe = prepare_call("decode", locals())
    return finish(design_for(trials, recipe))


def decode_task(trials: Trials, recipe: Recipe, _: Settings | None = None) -> Task[Decoding]:
    plan = yield from portion(plan_for(trials, recipe), 0, 0, "Preparing trials")
    scored = 0.6 if plan.permutes else 1.0
    result, tested = yield from portion(_score(plan), 0, scored)
    yield Progress(scored, "Scored", result.findings)
    if not plan.permutes:
        return result
    null = yield from portion(validation.null_scores(plan, tested), scored, 1)
    return replace(result, null=null[:, 0])


def _score(plan: Plan) -> Task[tuple[Decoding, list[Tested]]]:
    if plan.model is None:
        tested = yield from validation.run_folds(plan, lambda done: _result(plan, done).findings())
        return _result(plan, tested), tested

    # Modules come first, so that there is something to watch; with numbers given, they may stay.
    settled = None not in plan.model.sizes.values()
    shown = Balance(plan.trials if settled else _some_of(plan.trials))
    first = plan.model.resized({}) if settled else hurried(plan.model)
    model, modules = yield from portion(fit_for_display(first, shown, plan.design), 0, 0.1)
    if not settled:
        modules = Findings(pages=modules.pages)

    def growing(_: object, done: list[tuple[Tested, Array]]) -> Findings:
        explored = _exploration(plan, done)
        return Findings(pages=with_exploration(modules, plan.design, explored, {}).pages)

    folds = each_fold(plan, partial(run_and_explore, plan), growing)
    done = yield from portion(folds, 0.1, 0.65)
    tested = [each for each, _ in done]
    scored = replace(_result(plan, tested), exploration=_exploration(plan, done))
    yield Progress(0.65, "Scored", replace(scored, modules=modules).findings)
    compact = compact_candidate(plan, tested)
    shown = yield from portion(balance_task(plan, compact, plan.design.used), 0.65, 0.65)
    if not settled or shown.divisors is not None:
        fit = fit_for_display(
            plan.model.resized(dict(compact.sizes)),
            shown,
            plan.design,
            lambda forming: replace(scored, modules=forming).findings(),
        )
        model, modules = yield from portion(fit, 0.65, 0.8)
    result = replace(scored, model=model, modules=modules)
    yield Progress(0.8, "Scored", result.findings)
    baseline = yield from portion(_without_modules(plan), 0.8, 1, "Decoding without modules")
    return replace(result, baseline=validation.outcome_of(plan.design, baseline)), tested


def fit_for_display(
    model: Model,
    shown: Balance,
    design: Design,
    embed: Callable[[Findings], Findings] = lambda findings: findings,
) -> Task[tuple[Model, Findings]]:
    """Fit to all the trials, live. ``embed`` puts the forming modules into a larger snapshot."""
    trials = shown.trials
    describe = partial(describe_model, trials=trials, label=design.class_label)
    fit = model.fit_task(trials.data, lambda forming: embed(describe(forming)))
    model = yield from portion(fit, 0, 0.9)
    features = yield from portion(model.transform_task(trials.data), 0.9, 1, "Fitting modules")
    return model, shown.noted_in(describe(model, features=features))


def _some_of(trials: Trials) -> Trials:
    most = max(200, _PREVIEW_VALUES // trials.data[0].size)
    return trials if most >= len(trials) else trials.take(spaced(len(trials), most))


def _without_modules(asked: Question) -> Task[list[Tested]]:
    plain = yield from make_plan(
        asked.trials, asked.design, asked.settings.changed(permutations=0), None
    )
    return (yield from validation.run_folds(plain))


def _exploration(asked: Question, done: list[tuple[Tested, Array]]) -> Exploration | None:
    if len(grid := explored_sizes(asked)) == 1:
        return None
    folds, predicted = [each.fold for each, _ in done], [explored for _, explored in done]
    return Exploration(grid, validation.outcome(asked.design, folds, predicted).score)


def _pooled(tested: list[Tested]) -> Search:
    fitness = np.mean([each.search.fitness for each in tested], axis=0)
    return Search(fitness, tested[0].search.n_outcomes)


def compact_candidate(asked: Question, tested: list[Tested]) -> Candidate:
    """The fewest modules within a standard error of the best, on these folds' inner folds."""
    assert asked.model is not None
    complete = np.array([len(each.sizes) == len(asked.model.sizes) for each in asked.candidates])
    index = _pooled(tested).choose(asked, complete, errors=1)[0].item()
    return asked.candidates[int(index)]


def _result(asked: Question, tested: list[Tested]) -> Decoding:
    design = replace(asked.design, folds=tuple(each.fold for each in tested))
    index, shrinkage = (int(each.item()) for each in _pooled(tested).choose(asked))
    chosen, note = asked.candidates[index], ""
    if asked.searches:
        note = f"{reporting.choice_words(asked, index, shrinkage)}."
        by_fold = {asked.candidates[each.candidates[0]].sizes for each in tested}
        if by_fold != {chosen.sizes}:
            note += " Each fold used its own choice, and their module numbers differed."
    summary = {
        "features": reporting.feature_words(asked.model, chosen),
        "smoothing": chosen.smoothing.bins * asked.trials.bin_width,
        "scaling": chosen.scaling,
        "shrinkage": asked.shrinkages[shrinkage] if asked.decoder.shrinks else None,
    }
    return Decoding(
        replace(Account.of(asked), design=design),
        validation.outcome_of(design, tested),
        np.concatenate([each.outputs[:, 0] for each in tested]),
        Choice(chosen.sizes, str(summary["features"]), note, summary),
    )


ANALYSIS = Analysis(
    title="Decode",
    question="Which modules make up the trials, and how well do they tell the conditions apart?",
    tab="Decoding",
    run=decode_task,
    obstacle=obstacle,
)
