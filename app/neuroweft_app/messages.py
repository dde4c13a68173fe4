"""Wording that the window and the command line share."""

from neuroweft.errors import InputError


def explain(error: BaseException) -> str:
    """An error as a sentence with its cause and what to do."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use wider bins, a shorter window or fewer channels."
    if isinstance(error, OSError) and error.strerror:
        return f"Cannot use {error.filename or 'the file'}: {error.strerror}."
    return (
        f"Neuroweft met a fault of its own ({type(error).__name__}: {error}). "
        "Your data is unchanged. Help > Open Log has the details to report."
    )


def time_left(fraction: float, elapsed: float) -> str:
    """Such as "40 s left"; nothing while it is too early to tell."""
    if elapsed < 0.5 or not 0.02 < fraction < 1:
        return ""
    seconds = elapsed * (1 - fraction) / fraction
    return f"{max(1, round(seconds))} s left" if seconds < 100 else f"{seconds / 60:.0f} min left"
