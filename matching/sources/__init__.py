"""Files, tables and databases in, as one frame of named records."""
