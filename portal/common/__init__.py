"""What the console, the memory center and the sign-in pages share."""
