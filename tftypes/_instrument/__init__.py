"""Checking code that has no decorators: the import hook, and its uses in pytest and IPython."""
