"""Which model to fit, and how."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from neuroweft.settings import Auto, Settings, Shown


class Row(NamedTuple):
    """A model's name in menus, its class within this package, and the settings that it takes."""

    label: str
    home: str
    settings: tuple[str, ...]


_FIT = ("loss", "sparseness", "smoothness", "n_starts", "tol", "max_iter")
MODELS = {
    "space_by_time": Row(
        "Space-by-time", "space_by_time.SpaceByTime", ("n_spatial", "n_temporal", *_FIT)
    ),
    "tca": Row("TCA", "tca.TCA", ("n_modules", *_FIT)),
    "spatial_nmf": Row("Spatial NMF (synergies)", "nmf.SpatialNMF", ("n_modules", *_FIT)),
    "temporal_nmf": Row("Temporal NMF", "nmf.TemporalNMF", ("n_modules", *_FIT)),
    "spatiotemporal_nmf": Row("Spatiotemporal NMF", "nmf.SpatiotemporalNMF", ("n_modules", *_FIT)),
    "time_varying": Row(
        "Time-varying synergies",
        "time_varying.TimeVaryingSynergies",
        ("n_modules", "duration", *_FIT),
    ),
    "slice_tca": Row(
        "sliceTCA",
        "slice_tca.SliceTCA",
        ("n_spatial", "n_temporal", "n_spatiotemporal", "nonnegative", *_FIT),
    ),
    "pca": Row("PCA", "linear.PCA", ("n_modules",)),
    "ica": Row("ICA", "linear.ICA", ("n_modules",)),
    "factor_analysis": Row("Factor analysis", "linear.FactorAnalysis", ("n_modules",)),
}

N_STARTS, TOL, MAX_ITER = 5, 1e-5, 500
POISSON_NEEDS_COUNTS = "The Poisson loss is for counts, but this data has negative values."

if TYPE_CHECKING:
    from neuroweft.data.trials import Trials

    Kind = str
else:
    Kind = Literal[tuple(MODELS)]


def _shown(name: str, title: str, help: str, unit: str = "", **labels: str) -> Shown:
    kinds = tuple(kind for kind, row in MODELS.items() if name in row.settings)
    return Shown(
        title, help, unit, name in (*_FIT, "nonnegative"), labels=labels, when={"kind": kinds}
    )


class ModelSettings(Settings):
    kind: Annotated[
        Kind | None,
        Shown(
            "Model",
            "How a trial is built from modules.",
            labels={kind: row.label for kind, row in MODELS.items()} | {None: "No modules"},
        ),
    ] = "space_by_time"
    n_spatial: Annotated[
        NonNegativeInt | Auto,
        _shown("n_spatial", "Spatial modules", "How many groups of channels that act together."),
    ] = "auto"
    n_temporal: Annotated[
        NonNegativeInt | Auto, _shown("n_temporal", "Temporal modules", "How many time courses.")
    ] = "auto"
    n_spatiotemporal: Annotated[
        NonNegativeInt | Auto,
        _shown(
            "n_spatiotemporal",
            "Whole-trial modules",
            "How many channel × time patterns, each with one amplitude per trial.",
        ),
    ] = "auto"
    n_modules: Annotated[
        PositiveInt | Auto, _shown("n_modules", "Modules", "How many modules or components.")
    ] = "auto"
    duration: Annotated[
        PositiveInt | Auto,
        _shown(
            "duration", "Module length", "Auto is half a trial; the rest is room to shift.", "bins"
        ),
    ] = "auto"
    nonnegative: Annotated[
        bool,
        _shown("nonnegative", "Non-negative", "Turn off to let every factor take either sign."),
    ] = True
    loss: Annotated[
        Literal["squares", "poisson"],
        _shown(
            "loss",
            "Loss",
            "What the fit makes small. Poisson suits counts, and gives quiet neurons more say.",
            squares="Squared error",
            poisson="Poisson",
        ),
    ] = "squares"
    sparseness: Annotated[
        NonNegativeFloat,
        _shown("sparseness", "Sparseness", "Sets weak channels' weights to zero. Try 0.1 to 1."),
    ] = 0.0
    smoothness: Annotated[
        NonNegativeFloat,
        _shown("smoothness", "Smoothness", "How far time courses are smoothed in the fit.", "bins"),
    ] = 0.0
    n_starts: Annotated[
        int,
        Field(ge=1, le=200),
        _shown("n_starts", "Starts", "Fits from different random starts; the best is kept."),
    ] = N_STARTS
    tol: Annotated[
        float,
        Field(ge=0, lt=1),
        _shown("tol", "Tolerance", "A fit ends when its error falls by less than this share."),
    ] = TOL
    max_iter: Annotated[
        PositiveInt,
        Field(le=100_000),
        _shown("max_iter", "Most iterations", "A fit ends here even if its error still falls."),
    ] = MAX_ITER

    def ruled_out(self, trials: "Trials") -> Mapping[str, Mapping[Any, str]]:
        return {"loss": {"poisson": POISSON_NEEDS_COUNTS}} if trials.signed else {}
