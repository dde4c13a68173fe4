"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import neuroweft as nw

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EARLIER = sorted((ROOT / "tests").glob("manual-*/*.md"))
"""The examples of released manuals, as they stood. They are never edited."""
_RUNNABLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_SAVED = re.compile(r"^```toml\n# (\S+\.toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if _RUNNABLE.search(text_of(page))] + EARLIER,
    ids=lambda page: f"{page.parent.name}/{page.name}",
)
def test_examples_run(page, tmp_path, monkeypatch):
    from neuroweft_app.cli.commands import run_command

    monkeypatch.chdir(tmp_path)
    for name, content in _SAVED.findall(text_of(page)):
        Path(name).write_text(content, encoding="utf-8")
    names = {}
    for language, code in _RUNNABLE.findall(text_of(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in re.findall(r"^\$ neuroweft (.*)", code, re.MULTILINE):
            with pytest.raises(SystemExit) as end:
                run_command(shlex.split(line))
            assert end.value.code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_has_every_public_name():
    reference = text_of(next(page for page in PAGES if page.name == "reference.md"))
    assert sorted(re.findall(r"^\| `(\w+)[`(]", reference, re.MULTILINE)) == sorted(nw.__all__)
