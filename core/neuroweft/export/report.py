"""A run's report: one HTML file that needs nothing else, or the same as PDF."""

import base64
from importlib.resources import files
from pathlib import Path

from neuroweft.errors import InputError
from neuroweft.export.figures import render_figures
from neuroweft.export.report_content import Report, report_content
from neuroweft.export.source import Exportable, as_run
from neuroweft.files import write_file
from neuroweft.project.saving import Run
from neuroweft.tasks import Progress, Task, finish, portion

FORMATS = ("html", "pdf")


def export_report(result: Exportable, path: str | Path) -> None:
    """Write the report of a result, its findings or a run, as .html or .pdf.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> result = nw.analyse(simulate("emg", shape=(20, 6, 10)).trials, nw.Recipe(analysis="fit"))
    >>> nw.export_report(result, "report.html")
    """
    finish(report_task(as_run(result), path))


def report_task(run: Run, path: str | Path) -> Task[None]:
    match Path(path).suffix.lower():
        case ".html" | ".htm":
            task = _html_task(report_content(run))
        case ".pdf":
            from neuroweft.export.report_pdf import pdf_task  # loads matplotlib

            task = pdf_task(report_content(run))
        case _:
            raise InputError("A report's file name must end in .html or .pdf.")
    write_file(path, (yield from portion(task, 0.0, 1.0, "Writing the report")))


def _html_task(report: Report) -> Task[bytes]:
    import jinja2

    figures = [picture for section in report.sections for picture in section.pictures]
    pictures = []
    for number, figure in enumerate(figures):
        yield Progress(number / len(figures))
        pictures.append(base64.b64encode(render_figures(figure, "svg", dpi=300)).decode("ascii"))
    source = files("neuroweft_resources").joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(report=report, next_picture=iter(pictures).__next__).encode("utf-8")
