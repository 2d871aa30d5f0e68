"""DataFrame in, DataFrame out. No paths, no writes."""
