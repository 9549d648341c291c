"""What is probably about the same thing as something forgotten, in other words. It is only offered."""
