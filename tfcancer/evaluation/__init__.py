"""How good predictions are: metrics, plots and the evaluation page."""
