"""The model for people and contact details: each field agrees at some level, or does not."""
