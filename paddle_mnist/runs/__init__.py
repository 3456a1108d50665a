"""A run, from its settings to its folder: all that surrounds the training itself."""
