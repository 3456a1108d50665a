"""The only code that reads or writes model files."""

from paddle_mnist.checkpoint.loading import BUNDLED_READER, load_model, newest_run
from paddle_mnist.checkpoint.predictor import ModelInfo, Predictor

__all__ = ["BUNDLED_READER", "ModelInfo", "Predictor", "load_model", "newest_run"]
