"""Drives the daemons and the agent: the event loop, a step, and the entry points."""
