"""Between live Python objects and a graph, in both directions."""
