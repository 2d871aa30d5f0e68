"""What can be done to a store, each from end to end: run, check, decide, erase, roll back."""
