"""The Recording tab: the continuous signal, with its events and trials to check by eye."""
