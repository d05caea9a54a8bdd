"""The ResourceManager."""
