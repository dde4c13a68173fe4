"""The import's settings, step by step. Each has a twin that types them as keywords."""
