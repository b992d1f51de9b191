"""The human genome as tfcancer knows it. Never imports TensorFlow."""
