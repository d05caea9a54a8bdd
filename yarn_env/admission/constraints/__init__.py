"""Placement constraints: their tree, their text, and the program that the core evaluates."""
