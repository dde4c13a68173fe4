"""One question each, answered with the models, the statistics and the decoders."""
