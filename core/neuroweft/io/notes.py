"""What an import found and did, in sentences for the user and the methods paragraph."""

from collections import Counter
from collections.abc import Iterator


class Notes:
    """Each sentence is said once, however many files give rise to it."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, sentence: str) -> None:
        self._counts[sentence] += 0

    def count(self, sentence: str, number: int) -> None:
        """Add to the number, over all files, that stands for {} in a sentence."""
        if number:
            self._counts[sentence] += int(number)

    def __iter__(self) -> Iterator[str]:
        for sentence, count in self._counts.items():
            yield sentence.replace("{}", f"{count:,}", 1) if count else sentence
