"""Topic detection, from tagged posts to ranked tag sets."""
