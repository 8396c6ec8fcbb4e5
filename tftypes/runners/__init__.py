"""Stages that run model files."""
