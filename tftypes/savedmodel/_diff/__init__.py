"""What changed between two models, and whether a caller of the old one would break."""
