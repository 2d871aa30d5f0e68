"""A run takes in the live writes that wait, and keeps the keys that were promised for them."""
