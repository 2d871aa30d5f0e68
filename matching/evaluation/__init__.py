"""How well clusters agree with what is known, and trials of a policy on a sample."""
