"""The model for text: records are as alike as their rare words and runs of characters."""
