"""One folder a stage. Its pure method is in `method`, and `stage.py` declares it."""
