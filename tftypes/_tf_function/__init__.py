"""`tftypes.tensorflow.function`. The modules here import TensorFlow, and so load on first use."""
