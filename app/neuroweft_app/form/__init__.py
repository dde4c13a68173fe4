"""Forms that build themselves from a class of settings."""

from neuroweft_app.form.form import SettingsForm

__all__ = ["SettingsForm"]
