"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file, array or setting that cannot be used. The message gives the cause and the cure.

    >>> import neuroweft as nw
    >>> try:
    ...     nw.TCA().fit([[1, 2], [3, 4]])
    ... except nw.InputError as error:
    ...     print(error)
    The data must have three axes (trial, channel, time), but its shape is (2, 2).
    """
