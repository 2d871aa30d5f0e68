"""A run, stage by stage. `flow` calls the stages; the folders hold their DataFrame code."""
