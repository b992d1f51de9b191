"""From a model's answers to a table of calls."""
