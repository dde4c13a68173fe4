from dataclasses import dataclass
from typing import Annotated

import numpy as np

from neuroweft.analyses.registry import Analysis
from neuroweft.figures.spec import Axis, Figure, Line
from neuroweft.findings import Findings, Measure, Page
from neuroweft.settings import Settings, Shown
from neuroweft.tasks import Progress


class Options(Settings):
    trough: Annotated[bool, Shown("Trough", "Look for the lowest value instead.")] = False


@dataclass
class Peak:
    time: float
    course: Line

    def findings(self):
        figure = Figure("Mean activity", Axis("Time (s)"), Axis("Activity"), (self.course,))
        return Findings(
            f"Activity is most extreme at {self.time:g} s.",
            (Page("Probes", (figure,)),),
            summary={"peak_time": self.time},
            methods="Activity was averaged over trials and channels.",
            measures=(Measure("peak_time", "Time of the peak", self.time, unit="s"),),
        )


def run(trials, recipe, options):
    yield Progress(0.0, "Averaging")
    mean = np.nanmean(trials.data, axis=(0, 1))
    index = mean.argmin() if options.trough else mean.argmax()
    return Peak(float(trials.times[index]), Line(trials.times, mean))


ANALYSIS = Analysis("Peak time", "When does activity peak?", "Probes", run, Options, uses=())
