"""The NodeManager."""
