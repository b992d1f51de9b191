"""Exported models: writing them, loading them, and turning their answers into calls."""
