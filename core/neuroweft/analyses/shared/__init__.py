"""The sentences and figures that several analyses have in common."""
