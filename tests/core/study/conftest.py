import pytest


@pytest.fixture
def no_reports(monkeypatch):
    """Drawing takes most of the time of so small a study."""
    monkeypatch.setattr("neuroweft.export.report.render_figures", lambda *_, **__: b"")
