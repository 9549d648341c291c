"""The tools that a PAL calls in mid-conversation."""
