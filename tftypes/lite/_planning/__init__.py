"""From a source and flags to a plan, or to every problem with them. Needs no converter."""
