"""The algorithms that improve the network's weights."""
