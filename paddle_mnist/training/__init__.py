"""Two engines, `loop.py` and `fit.py`, and their optimizers. Nothing here knows of files."""
