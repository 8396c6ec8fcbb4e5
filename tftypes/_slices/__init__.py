"""How tensors are cut: what `sharding` plans with, and what the files of weights are read and written in."""
