"""What a source holds, field by field."""
