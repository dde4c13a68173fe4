import neuroweft as nw


class ToyTCA(nw.TCA):
    """TCA that reports its modules under another name."""

    title = "Toy TCA"
    method = "Trials were factorized into {modules} by a toy."
