"""Files and database tables that a frame is exported to."""
