"""The one way to take a path, and to write a file or a folder."""
