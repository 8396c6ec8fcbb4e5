"""Whether a SavedModel or a frozen graph is sound."""
