"""Figures with every kind of layer, and with names that tempt a program to interpret them."""

import numpy as np

from neuroweft.figures.palette import ACCENT, colours
from neuroweft.figures.spec import Axis, Band, Bars, Figure, Image, Line, Points, Rule, Span

ODD_NAMES = ("=1+1", "<b>x</b>", "a$b$", '"it\'s"', "上腕二頭筋", "Бицепс", "_rest", "\\alpha")


def gallery():
    rng = np.random.default_rng(0)
    t = np.linspace(0, 0.5, 50)
    curve = 25 + 75 * np.exp(-(((t - 0.3) / 0.1) ** 2))
    time, counts = Axis("Time (s)"), 2 ** np.arange(7)
    accuracy = Axis("Balanced accuracy (%)", limits=(0, 100))
    odd, many = np.arange(len(ODD_NAMES)), np.arange(1000)
    return (
        Figure(
            "Decoding over time",
            time,
            accuracy,
            (
                Band(t, curve - 6, curve + 6, colour=ACCENT),
                Line(t, curve, "With modules", ACCENT),
                Line(t, curve * 0.9, "Without", dashed=True),
                Rule(25, "Chance"),
                Span(0.15, 0.45, "p < 0.05"),
            ),
        ),
        Figure(
            "Odd names: a$b$ 筋",
            Axis("Muscle", ODD_NAMES),
            Axis("Weight (V)"),
            tuple(
                Bars(odd[[i]], np.array([(i + 1) * 1e-6]), name, colours(8)[i])
                for i, name in enumerate(ODD_NAMES)
            ),
        ),
        Figure(
            "A thousand channels",
            time,
            Axis("Neuron", tuple(f"unit {n}" for n in many)),
            (Image(t, many, rng.normal(size=(1000, 50)) + curve / 30, "Activity (Hz)"),),
        ),
        Figure(
            "Many classes, under a title so long that it needs a second line to fit",
            time,
            Axis("Activity (spikes per bin)"),
            tuple(Line(t, curve * i / 81, str(i), c) for i, c in enumerate(colours(81))),
        ),
        Figure(
            "Dropping channels",
            Axis("Channels", log=True),
            accuracy,
            (
                Points(
                    counts,
                    40 + 10 * np.arange(7),
                    "",
                    ACCENT,
                    35 + 10 * np.arange(7),
                    45 + 10 * np.arange(7),
                ),
            ),
        ),
        Figure(
            "Signed and missing",
            Axis("Module"),
            Axis("Muscle", ODD_NAMES),
            (
                Image(
                    np.arange(1, 4),
                    odd,
                    np.where(np.eye(8, 3), np.nan, rng.normal(size=(8, 3))),
                    "Weight",
                    "diverging",
                ),
            ),
        ),
    )
