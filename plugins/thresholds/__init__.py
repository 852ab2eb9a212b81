"""Threshold policies. Each module is a plugin of its own."""
