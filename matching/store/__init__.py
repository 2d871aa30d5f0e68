"""Delta tables, publishing, locks, history and erasing; outputs and exports."""
