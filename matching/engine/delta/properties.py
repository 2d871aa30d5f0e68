"""The properties that Matchlake gives its tables, and those of an owner that it heeds."""

RETENTION = "delta.deletedFileRetentionDuration"
LOG_RETENTION = "delta.logRetentionDuration"
PROPERTIES = {
    # Statistics would copy record values into the log, from which `erase` cannot take them.
    "delta.dataSkippingNumIndexedCols": "0",
    # A pinned version has to outlive a quiet year, so only Matchlake itself deletes old files.
    LOG_RETENTION: "interval 3650 days",
    RETENTION: "interval 3650 days",
}
DELETION_VECTORS, CHANGE_FEED = "delta.enableDeletionVectors", "delta.enableChangeDataFeed"
# Holds a table's own retention while a vacuum has lowered it, in case that vacuum dies.
SUSPENDED_RETENTION = "matchlake.suspendedRetention"
MAPPING = {"delta.columnMapping.mode": "name"}
