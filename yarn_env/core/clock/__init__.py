"""Simulated time: the events that are to come, and the wake-ups of what repeats."""
