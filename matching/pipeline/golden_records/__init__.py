"""Ships each cluster's members to the survivorship kernels."""
