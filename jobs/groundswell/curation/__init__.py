"""What curators decide and receive: review, collections made by hand, exports and archive checks."""
