"""What the benchmarks share. Run one with ``python -m tests.benchmarks.NAME``."""

import time


def timed(function, repeats=1):
    """The shortest time in seconds, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - start)
    return best, result


def row(*cells):
    """Print one row of a Markdown table as soon as it is known."""
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
