"""TensorFlow's files of graphs, which are SavedModels and frozen graphs: finding, parsing and decoding them."""
