"""What is read from a store: views, explanations, the change feed and exports."""
