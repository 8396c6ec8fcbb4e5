"""A typed Python module for a model, as `tf.saved_model.load` gives it. A file's names enter it only as data."""
