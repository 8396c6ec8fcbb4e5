"""The general checker: walks any value beside its form, decides whether it fits, and words the error."""
