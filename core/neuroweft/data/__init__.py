"""Trials, and what is known of them."""
