"""Learning a policy from unlabelled records. `model.learn` gives the order of the steps."""
