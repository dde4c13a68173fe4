"""Every choice on the way from files to trials."""

from pathlib import Path
from typing import Self

from neuroweft.settings import Settings


class ImportSettings(Settings):
    files: tuple[str, ...] = ()

    def located_from(self, folder: Path) -> Self:
        """The same choices, with relative paths taken to start at ``folder``."""
        return self.changed(files=tuple(str((folder / file).resolve()) for file in self.files))
