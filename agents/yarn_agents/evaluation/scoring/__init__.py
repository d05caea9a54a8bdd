"""Turns episodes into estimates, caveats and the best settings."""
