"""The agent's interface: its decisions, actions and observations."""
