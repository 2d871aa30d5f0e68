"""What is worked out and reported in memory: trials, explanations and figures. No Spark."""
