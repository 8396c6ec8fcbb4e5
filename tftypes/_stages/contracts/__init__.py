"""What a stage takes and gives, read from its function."""
