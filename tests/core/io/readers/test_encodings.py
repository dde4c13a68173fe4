import pytest

from neuroweft.errors import InputError
from neuroweft.io.readers.decoding import text_of

TEXTS = (
    *("", "a", "µV", "°C", "1,2\n3,4\n", "Zeit;Größe\n1,5;2\n", "ÄÖÜ,ÉÈ\n", "côté\t“x”\n"),
    "°C,±3\n1,2\n",
    "x,y\n" + "1.5,2.5\n" * 50_000 + "é,3\n",
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_comes_back_as_it_was_written(encoding):
    assert [text_of(text.encode(encoding)) for text in TEXTS] == list(TEXTS)


def test_bytes_of_no_known_encoding_are_refused():
    with pytest.raises(InputError, match="UTF-8"):
        text_of(b"\x81\x8d\x90")
