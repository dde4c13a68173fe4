"""The recipe: everything from the files to the result, saved as TOML."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import Field

from neuroweft.errors import InputError
from neuroweft.io.settings import ImportSettings
from neuroweft.models.settings import ModelSettings
from neuroweft.settings import Settings, Shown
from neuroweft.stats.settings import DecodingSettings


class Recipe(Settings):
    """``analysis`` names a row of the table of analyses, and ``options`` are that one's own."""

    analysis: str = "decode"
    random_state: Annotated[
        int,
        Field(ge=0, lt=2**31),
        Shown("Random seed", "The same seed gives the same numbers.", advanced=True),
    ] = 0
    data: ImportSettings = Field(default_factory=ImportSettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    decoding: DecodingSettings = Field(default_factory=DecodingSettings)
    options: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read a recipe. The files that it names are relative to its own folder."""
        path = Path(path)
        try:
            recipe = cls.checked(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot use the recipe {path.name}. {error}") from error
        return recipe.changed(data=recipe.data.located_from(path.parent))

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_plain())
