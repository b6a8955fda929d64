"""Finds the subjects that burst in a stream, follows them, and says what kind of thing each is."""
