"""What `@checked` puts in the place of a function or adds to a class, and what that does at each call."""
