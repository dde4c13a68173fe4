"""Cutting, binning and filtering, written once for every format."""
