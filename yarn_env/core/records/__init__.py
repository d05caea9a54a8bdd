"""What the daemons write down for the agent and the user. Nothing here posts an event."""
