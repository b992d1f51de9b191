"""Exported models: writing them, and asking them in this process or through TF Serving."""
