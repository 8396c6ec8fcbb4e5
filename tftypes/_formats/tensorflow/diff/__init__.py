"""What changed between two of TensorFlow's graphs, and whether a caller of the old one would break."""
