"""Studies and panels in and out, as files."""
