"""A typed Python module for a model. A file's names enter it only as data."""
