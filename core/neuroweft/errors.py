"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file, array or setting that cannot be used. The message gives the cause and the cure."""
