"""The application master."""
