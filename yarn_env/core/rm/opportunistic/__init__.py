"""The RM's allocation of opportunistic containers. Nothing here posts an event."""
