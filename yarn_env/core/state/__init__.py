"""The tables that hold a cluster, and their rows."""
