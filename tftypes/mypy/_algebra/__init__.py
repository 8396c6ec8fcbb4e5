"""Sizes, shapes, dtypes and values as the plugin knows them. Nothing here knows of mypy."""
