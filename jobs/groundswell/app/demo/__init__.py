"""A simulated social server and news sites on loopback, and a tour of the whole loop against them."""
