"""Starting an engine, holding its frames, and what the stages ask of it."""
