"""The blocks that are written in Python."""
