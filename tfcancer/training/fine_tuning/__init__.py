"""Training an exported model further, on a cohort that may have few of its classes.

`parent` loads the weights. `replay` finds what the parent's classes look like, `synthetic` draws such tumours, and
`rehearsal` trains on them beside the cohort. `inheritance` carries priors and calibration over, and `narrowing` drops
the classes that the user did not keep.
"""
