"""`tfcancer serve`: a page for people and an endpoint for pipelines, on this computer alone."""
