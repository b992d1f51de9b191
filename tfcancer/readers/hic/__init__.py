"""Hi-C contact maps and domains."""
