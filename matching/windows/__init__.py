"""Window keys, counting the windows, and laying records out in them."""
