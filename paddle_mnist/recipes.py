"""From a recipe or a config file, and the user's changes to it, to one Config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from paddle_mnist.config import CUSTOM, MODEL_FILE, Config, model_name, validated
from paddle_mnist.errors import UserError, unknown

PACKAGE = Path(__file__).parent
# A wheel carries the folder inside the package; a clone has it beside the package.
CONFIGS = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else PACKAGE.parent / "configs"
LARGEST_FILE = 100_000  # bytes
ADAMW_DECAY = 0.01  # Paddle's default. Without any decay, AdamW would be Adam.


def resolve(file: str | Path | None, *changes: Mapping[str, Any]) -> Config:
    """The file, or else the model's tuned recipe, with each set of changes laid over it in turn."""
    changes = tuple({full_name(key): value for key, value in each.items()} for each in changes)
    wanted = {key: value for each in changes for key, value in each.items()}
    if file is None:
        values = recipe(str(wanted.get("model", "fc")), str(wanted.get("dataset", "")))
    else:
        values = read_settings(Path(file))
        if (
            "model" in values
            and model_name(wanted.get("model", values["model"])) != values["model"]
        ):
            values.pop("network", None)  # Those options belong to the file's own network.
    for each in ({}, *changes):
        _apply(values, each)
    if str(values.get("optimizer")).lower() == "adamw":
        values.setdefault("weight_decay", ADAMW_DECAY)
    return validated(Config, values)


def full_name(key: str) -> str:
    """A setting's name, however the user typed it."""
    return "learning_rate" if key.lower() == "lr" else key.lower()


def recipe(model: str, dataset: str = "") -> dict[str, Any]:
    """A model's tuned settings. A file in `fashion/` holds what differs for that set."""
    model = CUSTOM if MODEL_FILE.fullmatch(model) else model.lower()
    names = sorted(path.stem for path in CONFIGS.glob("*.yaml"))
    if model not in names:
        raise unknown("model", model, (name for name in names if name != CUSTOM))
    values = read_settings(CONFIGS / f"{model}.yaml")
    for_fashion = CONFIGS / "fashion" / f"{model}.yaml"
    if dataset.lower() == "fashion" and for_fashion.exists():
        values |= read_settings(for_fashion)
    return values


def read_settings(path: Path) -> dict[str, Any]:
    """A YAML file's settings. `tutorials/cnn` names the bundled `configs/tutorials/cnn.yaml`."""
    parts = path.parts[1:] if path.parts[:1] == ("configs",) else path.parts
    bundled = CONFIGS.joinpath(*parts).with_suffix(".yaml")
    found = next((each for each in (path, bundled) if each.is_file()), None)
    if found is None:
        raise UserError(f"There is no config file {path}.")
    if found.stat().st_size > LARGEST_FILE:
        raise UserError(f"{path} is too large for a config file (over {LARGEST_FILE:,} bytes).")
    values = _parse(found.read_bytes(), str(path))
    if not isinstance(values, dict):
        raise UserError(f"{path} should hold lines of the form 'key: value'.")
    if isinstance(values.get("model"), str):
        values["model"] = model_name(values["model"])
    return values


def parse_override(text: str) -> tuple[str, Any]:
    """`key=value` as given to `-o`."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UserError(f"-o takes key=value, as in -o batch_size=64, but got '{text}'.")
    is_path = key.lower() in ("dataset", "test_dataset", "init", "model")
    return key, value if is_path else _parse(value, f"-o {text}")


def to_yaml(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def _apply(values: dict[str, Any], changes: Mapping[str, Any]) -> None:
    if "epochs" in changes or "steps" in changes:  # The user's budget replaces the whole old one.
        values.update(steps=None, min_steps=0)
    for key, value in changes.items():
        group, _, member = key.partition(".")
        if member and group in ("network", "augment"):
            key, value = group, {member: value}
        if isinstance(value, Mapping) and isinstance(values.get(key), dict):
            value = {**values[key], **value}
        values[key] = str(value.absolute()) if isinstance(value, Path) else value
    if "muon_rate" in values:  # The same setting, given as a rate of its own.
        rates = {
            "muon_factor": values.pop("muon_rate"),
            "learning_rate": values.get("learning_rate"),
        }
        given = validated(Config, {key: rate for key, rate in rates.items() if rate is not None})
        values["muon_factor"] = given.muon_factor / given.learning_rate


class _Loader(yaml.SafeLoader):
    """Takes keys in any letter case, and refuses one that stands twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        self.flatten_mapping(node)
        mapping = {}
        for key_node, value_node in node.value:
            key = str(self.construct_object(key_node)).lower()
            if key in mapping:
                raise yaml.YAMLError(f"'{key}' stands twice{key_node.start_mark}")
            mapping[key] = self.construct_object(value_node, deep=True)
        return mapping


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise UserError(f"{origin} is not valid YAML: {error}") from None
