"""Arrays in, arrays out. No Spark, no I/O."""
