"""A night's checks: signs of a broken feed, in its input and in its result."""
