"""Users' files to a Cohort. Coordinates are converted here, once. Never imports TensorFlow."""
