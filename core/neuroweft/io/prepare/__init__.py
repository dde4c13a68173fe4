"""From a recording to equal trials: filter, cut, bin and scale."""
