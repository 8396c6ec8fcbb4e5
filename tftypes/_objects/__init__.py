"""What `objectgraph` and `savedmodel` are both made of. It needs only the standard library.

From the bottom: `values` hold state, `graph` is a model as data, `calls` its functions, and `live` its Python objects.
"""
