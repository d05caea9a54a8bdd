"""Shows a comparison: in the terminal, as JSON, as a page and as a folder."""
