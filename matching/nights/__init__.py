"""What changed, what that touches, and splicing the rest back."""
