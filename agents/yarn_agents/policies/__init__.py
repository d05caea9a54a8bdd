"""Compiled policies, the network, and the run folders that hold its weights. None needs torch."""
