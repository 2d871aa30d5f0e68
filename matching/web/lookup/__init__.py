"""`matchlake serve`: lookups over HTTP."""
