"""The DataFrame code of `report`."""
