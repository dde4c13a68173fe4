"""Find spatial and temporal modules in trials, and decode conditions from them.

Public names load on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_PUBLIC_NAMES = {
    "errors": ("InputError",),
    "data.trials": ("Trials",),
    "recipe": ("Recipe",),
    "analyses.registry": ("analyse",),
    "loading": ("load",),
    "models.space_by_time": ("SpaceByTime",),
    "models.tca": ("TCA",),
    "models.nmf": ("SpatialNMF", "TemporalNMF", "SpatiotemporalNMF"),
    "models.time_varying": ("TimeVaryingSynergies",),
    "models.slice_tca": ("SliceTCA",),
    "models.linear": ("PCA", "ICA", "FactorAnalysis"),
    "models.matching": ("match_modules",),
    "analyses.decomposition.choose_modules": ("choose_modules",),
    "analyses.decoding.decode": ("decode", "check_design"),
    "analyses.decoding.over_time": ("decode_over_time",),
    "analyses.decoding.across_time": ("decode_across_time",),
    "study.compare": ("compare_runs",),
    "study.transfer": ("apply_run",),
    "analyses.probes.drop_channels": ("drop_channels",),
    "export.figures": ("export_figures",),
    "project.saving": ("Project", "record_run", "save_project", "open_project"),
    "export.report": ("export_report",),
    "export.numbers": ("export_numbers",),
    "export.script": ("export_script",),
    "study.batch": ("run_study",),
}
_HOMES = {name: module for module, names in _PUBLIC_NAMES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
