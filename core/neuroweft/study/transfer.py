"""Apply a saved run's modules and decoder to another recording."""

from dataclasses import dataclass

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.findings import Findings, Result
from neuroweft.io.selection.applying import select
from neuroweft.project.saving import Run
from neuroweft.study.members import combined, finished
from neuroweft.study.overlap import overlap_task
from neuroweft.study.prediction import prediction_task
from neuroweft.study.reconstruction import reconstruction_task
from neuroweft.tasks import Progress, Task, finish, portion


@dataclass(frozen=True)
class Transfer(Result):
    parts: tuple[Findings, ...]

    def findings(self) -> Findings:
        return finished(combined(self.parts))


def apply_run(run: Run, trials: Trials) -> Transfer:
    """Reconstruct and decode new trials with what a run learned. Channels are matched by name.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(60, 8, 10)).trials
    >>> recipe = nw.Recipe(analysis="fit", model={"kind": "pca", "n_modules": 2})
    >>> old, new = trials.take(range(30)), trials.take(range(30, 60))
    >>> run = nw.record_run("Before", recipe, nw.analyse(old, recipe).findings(), old)
    >>> summary = nw.apply_run(run, new).findings().summary
    >>> summary["r2_saved_modules"] > summary["r2_shuffled_channels"]
    True
    """
    return finish(transfer_task(run, trials))


def transfer_task(run: Run, trials: Trials) -> Task[Transfer]:
    has_modules = "module_numbers" in run.findings.arrays
    has_decoder = run.recipe.analysis == "decode"
    if run.trials is None or run.origin != "analysis" or not (has_modules or has_decoder):
        raise InputError("This run has no modules or decoder to apply. Choose one that has.")
    if column := run.recipe.for_each.column:
        raise InputError(
            f"This run has a result for each “{column}”. Keep one of them, run it and apply that."
        )
    if has_decoder and run.recipe.options.get("average", 1) != 1:
        raise InputError("This run decoded means of trials. Apply one that decoded single trials.")
    old, recipe = run.recipe.applied_to(run.trials)
    trials = select(trials, run.recipe.selection.for_other_trials())
    shared = yield from portion(overlap_task(old, trials), 0, 0, "Matching channels")
    source = f"“{run.name}” on {run.trials.name}" if run.trials.name else f"“{run.name}”"
    methods = f"The run {source} was applied to these trials, with channels matched by name."
    parts = [Findings(notes=shared.notes, methods=methods)]
    split = has_modules / (has_modules + has_decoder)
    if has_modules:
        parts.append((yield from portion(reconstruction_task(run, old, shared), 0, split)))
        yield Progress(split, "Reconstructed", Transfer(tuple(parts)).findings)
    if has_decoder:
        parts.append((yield from portion(prediction_task(recipe, shared), split, 1)))
    return Transfer(tuple(parts))
