"""What a saved function takes and gives, and whether a call fits it."""
