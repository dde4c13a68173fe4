"""A scikit-learn estimator as the value of a setting. Only its description is ever stored."""

from typing import Any, Self

from pydantic import ValidatorFunctionWrapHandler

_MARK = "scikit-learn: "


class Estimator(str):
    """The description, which carries an unfitted copy for as long as this process lasts."""

    unfitted: Any
    regresses: bool

    @classmethod
    def of(cls, given: Any) -> Self:
        from sklearn.base import clone, is_classifier, is_regressor  # slow to import

        is_instance = hasattr(given, "__sklearn_tags__") and not isinstance(given, type)
        if not (is_instance and (is_classifier(given) or is_regressor(given))):
            raise ValueError(
                f"The decoder must be a scikit-learn classifier or regressor, such as SVC(), but "
                f"it is {given!r}."
            )
        estimator = cls(_MARK + " ".join(repr(given).split()))
        estimator.unfitted, estimator.regresses = clone(given), is_regressor(given)
        return estimator

    @property
    def call(self) -> str:
        """Such as "SVC(C=2)"."""
        return self.removeprefix(_MARK)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Not even a pickled recipe holds the estimator."""
        return str, (str(self),)


def or_estimator(value: Any, check_name: ValidatorFunctionWrapHandler) -> Any:
    """Validates a setting that takes an estimator, or a saved one's description, beside names."""
    if hasattr(value, "fit"):
        return Estimator.of(value)
    return value if isinstance(value, str) and value.startswith(_MARK) else check_name(value)


def lost_estimator(decoder: str) -> str | None:
    """Why a setting cannot be used, if it is all that was saved of an estimator."""
    if isinstance(decoder, Estimator) or not decoder.startswith(_MARK):
        return None
    return (
        f"The decoder was {decoder.removeprefix(_MARK)}, of which only this description is saved. "
        "Run it again from Python with that estimator as the decoder, or choose another decoder."
    )
