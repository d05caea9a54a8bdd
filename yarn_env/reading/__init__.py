"""Reads text, JSON and tables from files. It knows no YARN."""
