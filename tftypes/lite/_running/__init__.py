"""From a plan to a checked model, in a child process that has TensorFlow."""
