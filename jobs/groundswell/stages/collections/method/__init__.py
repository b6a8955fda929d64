"""Which events open a collection, and which posts belong to it."""
