"""Bytes to text, in the encodings that labs' programs write."""

from neuroweft.errors import InputError


def text_of(content: bytes) -> str:
    """Read UTF-8, UTF-16 with its byte order mark, or Windows' cp1252."""
    from charset_normalizer import from_bytes

    # Tables are no prose, and judging samples of them as such turns “°C” into “Â°C”. With empty
    # samples, the first encoding in which all the bytes are valid wins.
    found = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise InputError("Its text is not in UTF-8, UTF-16 or cp1252. Save it again as UTF-8.")
    return str(found)
