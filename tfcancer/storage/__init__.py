"""How files are written and read back: staged writes, format headers and migrations."""
