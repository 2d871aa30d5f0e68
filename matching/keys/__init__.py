"""Keys that last: heirs, events and redirects."""
