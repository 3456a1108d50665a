"""Lines of handwriting for training the reader."""
