"""An object graph as data: its nodes, the paths to them, and its rules."""
