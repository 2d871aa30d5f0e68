"""The `matchlake` command."""
