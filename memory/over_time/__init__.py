"""What shows only over time: series of readings, skills and themes."""
