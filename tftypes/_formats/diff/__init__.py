"""Holding two model files against each other, whatever their formats."""
