"""Which columns of several sources hold the same thing, judged from their values."""
