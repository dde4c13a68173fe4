"""The import dialog: the choices that matter for a file, beside a preview of its trials."""
