"""The local web application for tuning rules, looking up records and reviewing pairs."""
