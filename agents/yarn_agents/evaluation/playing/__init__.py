"""Finds the contenders, and plays their episodes."""
