"""Connected components, and the clusters within them."""
