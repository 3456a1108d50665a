"""What `pm.train` and `pm.load` return. Paddle, charts and exports come on first use."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paddle_mnist.checkpoint import Predictor, load_model
from paddle_mnist.checkpoint.loading import CONFIG_FILE, read_metrics
from paddle_mnist.config import Config
from paddle_mnist.errors import UserError
from paddle_mnist.recipes import resolve
from paddle_mnist.runtime import start

if TYPE_CHECKING:
    from paddle import nn

    from paddle_mnist.evaluation.canvas import Chart
    from paddle_mnist.evaluation.fields import FieldEvaluation
    from paddle_mnist.evaluation.metrics import Evaluation
    from paddle_mnist.pictures import Picture
    from paddle_mnist.reading import Reading


class Trained:
    """A trained model."""

    def __init__(self, path: Path, loaded: Predictor | None = None) -> None:
        self.path, self._model = path.absolute(), loaded

    @property
    def model(self) -> Predictor:
        if self._model is None:
            self._model = load_model(self.path)
        return self._model

    @cached_property
    def network(self) -> "nn.Layer":
        """The `paddle.nn.Layer`. It is a copy: training it further leaves this model as it is."""
        from paddle_mnist.checkpoint.network import NetworkPredictor
        from paddle_mnist.models.inspection import copy_of

        if isinstance(self.model, NetworkPredictor):
            return copy_of(self.model.layer)
        if self.model.info.export:
            raise UserError(f"{self.path} is an export. Give the run that it came from.")
        raise UserError(
            f"The layers of {self.path} are your own. Name their code with --model FILE.py:Class, "
            "or use pm.load(path, network=YourLayer())."
        )

    def read(self, picture: "Picture") -> "Reading":
        """Read a path, a PIL image or an array."""
        from paddle_mnist.reading import read

        return read(self.model, picture)

    def read_all(self, pictures: "Iterable[Picture] | Picture") -> Iterator["Reading"]:
        """Read every page, in batches. One that cannot be opened gets the status "error"."""
        from paddle_mnist.reading import read_all

        return read_all(self.model, pictures)

    def predict(
        self, samples: str | Path, output: str | Path | None = None, overwrite: bool = False
    ) -> list[str]:
        """The class of each sample in a file such as test.csv; `output` gets `ImageId,Label`."""
        from paddle_mnist.reading.submission import predict_samples

        return predict_samples(self.model, samples, output, overwrite)

    def evaluate(self, dataset: Any = None) -> "Evaluation | FieldEvaluation":
        """Answers on the test set of `dataset`; by default, of the model's own data."""
        start()
        from paddle_mnist.evaluation.held_out import evaluation_of, samples_for

        return evaluation_of(self.model, *samples_for(self.model, dataset))

    def export(self, output: str | Path, format: str = "paddle") -> Path:
        """Write a deployment model, `paddle` or `onnx`, and check it against this one."""
        start()
        from paddle_mnist.deploy.export import export_model

        export_model(self.model, Path(output), format)
        return Path(output)

    def __repr__(self) -> str:
        return f"<{self.model.info.model} from {self.path}>"


class Run(Trained):
    """A trained model with the record of its training."""

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        return read_metrics(self.path)

    @property
    def test_accuracy(self) -> float:
        return self.metrics["test_accuracy"]

    @cached_property
    def config(self) -> Config:
        return resolve(self.path / CONFIG_FILE)

    def plot_per_class(self, chinese: bool = False, *, language: str | None = None) -> "Chart":
        """`language` is "en" or "zh"; by default, that of the run or else of your system."""
        return _charts().per_class_chart(self.metrics, self._language(language, chinese))

    def plot_confusion(self, chinese: bool = False, *, language: str | None = None) -> "Chart":
        return _charts().confusion_chart(self.metrics, self._language(language, chinese))

    def plot_mistakes(self, chinese: bool = False, *, language: str | None = None) -> "Chart":
        from paddle_mnist.evaluation.metrics import Evaluation

        if not isinstance(evaluation := self.evaluate(), Evaluation):
            raise UserError(f"The misread fields are in {self.path / 'report.html'}.")
        return _charts().mistakes_chart(evaluation, self._language(language, chinese))

    def plot_curves(self, chinese: bool = False, *, language: str | None = None) -> "Chart":
        from paddle_mnist.evaluation.curves import curves_chart

        return curves_chart(self.metrics, self._language(language, chinese))

    def _language(self, language: str | None, chinese: bool) -> str | None:
        return "zh" if chinese else language or self.config.language

    def __repr__(self) -> str:
        return (
            f"{self.path.name}: test accuracy {self.test_accuracy:.2%}, "
            f"{self.metrics['parameters']:,} parameters, "
            f"trained in {self.metrics['train_seconds']:.1f} s"
        )

    def _repr_html_(self) -> str:
        return f"<b>{escape(repr(self))}</b>"


def _charts() -> Any:
    from paddle_mnist.evaluation import charts

    return charts
