"""``neuroweft inspect``: what is in a file, and what would be imported."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neuroweft.io.choices import Choices
from neuroweft.io.settings import ImportSettings
from neuroweft.wording import listed
from neuroweft_app.cli.options import Options
from neuroweft_app.cli.progress import with_progress_bar

if TYPE_CHECKING:
    from neuroweft.io.readers.contents import Contents

_OPTIONS = Options(ImportSettings, "Import")
_MOST_LINES = 12


@_OPTIONS
def inspect(
    files: Annotated[
        list[Path], typer.Argument(help="Files or a folder, perhaps after a mapping (.toml).")
    ],
    **given: Any,
) -> None:
    """Show what is in a file, and what would be imported."""
    from neuroweft.io.summary import columns_in_words, size_in_words
    from neuroweft.loading import import_task
    from neuroweft.recipe import Recipe

    settings = ImportSettings()
    if files[0].suffix.lower() == ".toml":
        settings, files = Recipe.read(files[0]).data, files[1:]
    settings = settings.changed(files=files or settings.files, **_OPTIONS.values(given))
    if settings.preset == "auto":
        settings = settings.changed(preset=None)  # as for ``run``
    # Where the file leaves a choice open, go on with a suggestion and say so.
    choices = Choices(settings.located_from(Path.cwd()), suggesting=True)
    cache: dict[Path, Contents] = {}
    try:
        trials = with_progress_bar(import_task(choices, cache), "Reading").trials
    finally:
        _section("Found", _found(cache))
        _section("Choices", _options(choices))
    _section("Trials", [size_in_words(trials), columns_in_words(trials), *trials.notes])


def _section(title: str, lines: list[str]) -> None:
    if lines:
        typer.echo("\n  ".join([title, *lines]))


def _found(cache: "dict[Path, Contents]") -> list[str]:
    if not cache:
        return []
    path, contents = next(iter(cache.items()))
    lines = [f"{name}: {source}" for name, source in contents.sources.items()]
    lines += [
        f"{table.name or 'columns'}: {len(table.frame):,} rows of {listed(table.frame)}"
        for table in contents.tables
        if table.name not in contents.sources
    ]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES:,} more"]
    others = f", the first of {len(cache):,} files" if len(cache) > 1 else ""
    return [f"in {path.name}{others}", *lines, *contents.unreadable.values()]


def _options(choices: Choices) -> list[str]:
    """The choices that came up, as the options that would make them."""
    lines = []
    for name in ImportSettings.model_fields:
        offer = choices.offers.get(name)
        if offer is None or not (offer.value or offer.doubt):
            continue
        option, value = f"--{name.replace('_', '-')}", offer.value
        values = value if isinstance(value, tuple) else ["?" if value is None else value]
        words = [
            f"{v:g}" if isinstance(v, float) else f'"{v}"' if set(str(v)) & set(" *") else str(v)
            for v in values
        ]
        between = " " if name in ("window", "baseline") else f" {option} "
        line = option if value is True else f"{option} {between.join(words)}"
        lines.append(f"{line}   (check: {offer.doubt})" if offer.doubt else line)
    for item, offer in list(choices.roles.items()):
        if offer.doubt or offer.about or (offer.evidence and len(lines) < 2 * _MOST_LINES):
            reason = f"check: {offer.doubt}" if offer.doubt else offer.evidence
            said = "; ".join(filter(None, (reason.rstrip("."), offer.about)))
            lines.append(f'--roles "{item}={offer.value}"   ({said})')
    return lines
