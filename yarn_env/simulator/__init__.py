"""Owns the state in Python: seeds, runs, saves and reads the episodes of the core."""
