"""Sources, the Delta store and exports: all data I/O."""
