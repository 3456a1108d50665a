"""The settings of a run: typed, and strict about names."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from paddle_mnist.errors import UserError, unknown

AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Fraction = Annotated[float, Field(ge=0, lt=1)]
ScalingName = Literal["unit", "signed", "raw", "standard"]
Scaling = ScalingName | tuple[float, float]  # The pair says what black and white become.
OptimizerName = Literal["sgd", "momentum", "adagrad", "rmsprop", "adam", "adamw", "muon"]
ScheduleName = Literal["constant", "polynomial", "cosine", "step", "one_cycle"]

CUSTOM = "custom"  # The model name of a user's own Layer.
MODEL_FILE = re.compile(r"(?P<file>.+\.py)(:(?P<name>\w*))?", re.IGNORECASE)


def model_name(text: object) -> str:
    """Our own names may come in any letter case. A file's and a class's may not."""
    return str(text) if MODEL_FILE.fullmatch(str(text)) else str(text).lower()


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Augment(Strict):
    """The most that a training picture may be changed."""

    rotate: NonNegativeFloat = 0  # degrees
    zoom: Fraction = 0  # height and width separately
    shift: NonNegativeInt = 0  # pixels
    erase: NonNegativeInt = 0  # the side of a square, blanked in half of the pictures
    flip: bool = False  # applies to products only: a mirrored digit is no digit


class Config(Strict):
    """docs/training.md explains each key."""

    model: Annotated[str, BeforeValidator(model_name)] = "fc"
    network: dict[str, Any] = {}
    initializer: Annotated[Literal["default", "truncated_normal"], AnyCase] = "default"
    init: str | None = None

    dataset: str = "mnist"
    test_dataset: str | None = None
    kind: Annotated[Literal["handwriting", "product"] | None, AnyCase] = None
    train_size: PositiveInt | None = None
    validation_size: NonNegativeInt | None = None
    scaling: Annotated[Scaling, AnyCase] = "unit"
    augment: Augment = Augment()
    test_both_ways: bool = False
    real_share: Annotated[float, Field(ge=0, le=1)] = 0.5

    loss: Annotated[Literal["cross_entropy", "squared_error", "ctc"], AnyCase] = "cross_entropy"
    reduction: Annotated[Literal["mean", "sum"], AnyCase] = "mean"
    label_smoothing: Fraction = 0

    optimizer: Annotated[OptimizerName, AnyCase] = "adam"
    learning_rate: PositiveFloat = 0.001
    muon_factor: PositiveFloat = 2.5
    muon_decay: NonNegativeFloat = 0
    momentum: Fraction = 0.9
    beta2: Fraction = 0.999
    weight_decay: NonNegativeFloat = 0

    schedule: Annotated[ScheduleName, AnyCase] = "constant"
    warmup: Fraction = 0.2
    power: PositiveFloat = 1
    final_rate: Fraction = 0
    decay_every: PositiveFloat | None = None
    decay_factor: Annotated[float, Field(gt=0, le=1)] = 0.1

    batch_size: PositiveInt = 128
    epochs: PositiveFloat = 5
    steps: PositiveInt | None = None
    min_steps: NonNegativeInt = 0
    validate_every: PositiveInt | None = None
    early_stopping: PositiveInt | None = None
    keep: Annotated[Literal["last", "best"], AnyCase] = "last"
    save_every_seconds: NonNegativeFloat = 60

    engine: Annotated[Literal["loop", "fit"], AnyCase] = "loop"
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    device: Annotated[str, AnyCase] = "auto"
    fast_ops: bool = True
    language: Annotated[Literal["en", "zh"] | None, AnyCase] = None
    from_python: dict[str, str] = {}  # The arguments that were objects, and what they were.

    @field_validator("scaling")
    @classmethod
    def _has_a_range(cls, scaling: Scaling) -> Scaling:
        if not isinstance(scaling, str) and scaling[0] == scaling[1]:
            raise ValueError("black and white must differ")
        return scaling

    @property
    def has_own_network(self) -> bool:
        return self.model == CUSTOM or bool(MODEL_FILE.fullmatch(self.model))

    def flat(self) -> dict[str, Any]:
        """Every setting under the name that `-o` takes."""
        values = self.model_dump(mode="json")
        for group in ("network", "augment"):
            values |= {f"{group}.{key}": value for key, value in values.pop(group).items()}
        return values

    def in_effect(self) -> dict[str, Any]:
        """The settings that had a say in the run, for reports and comparisons."""
        is_adam, own = self.optimizer in ("adam", "adamw", "muon"), self.from_python
        applies = {
            "epochs": not self.steps,
            "min_steps": self.min_steps and not self.steps,
            "momentum": is_adam or self.optimizer == "momentum",
            "beta2": is_adam,
            **dict.fromkeys(["muon_factor", "muon_decay"], self.optimizer == "muon"),
            "warmup": self.schedule == "one_cycle",
            "power": self.schedule in ("polynomial", "one_cycle"),
            "final_rate": self.schedule not in ("constant", "step"),
            **dict.fromkeys(["decay_every", "decay_factor"], self.schedule == "step"),
            **{key: False for part in own for key in REPLACED_BY.get(part, ())},
            **dict.fromkeys(["from_python", "language"], False),
        }
        values = self.flat().items()
        return {k: v for k, v in values if v is not None and applies.get(k, True)} | own


# The settings that have no say once the user gives such an object.
REPLACED_BY = {
    "loss": ("reduction", "label_smoothing"),
    "optimizer": (
        *("learning_rate", "muon_factor", "muon_decay", "momentum", "beta2", "weight_decay"),
        *("schedule", "warmup", "power", "final_rate", "decay_every", "decay_factor"),
    ),
}

Schema = TypeVar("Schema", bound=BaseModel)


def validated(schema: type[Schema], values: Mapping[str, Any], prefix: str = "") -> Schema:
    """`values` as a `schema`, or a message about the first thing that is wrong with them."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        steps = [str(step) for step in problem["loc"] if "[" not in str(step)]  # Not a type's name.
        key = prefix + ".".join(steps)
        if problem["type"] == "extra_forbidden":
            valid = Config().flat() if schema is Config else schema.model_fields
            raise unknown("setting", key, (prefix + name for name in valid)) from None
        raise UserError(f"Setting {key}={problem['input']!r}: {problem['msg']}.") from None
