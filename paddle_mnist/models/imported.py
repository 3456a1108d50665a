"""`--model FILE.py:Class`: a network from the user's own file. No other place runs such code."""

import sys
from collections.abc import Callable, Mapping
from importlib.util import module_from_spec, spec_from_file_location
from inspect import isclass, signature
from pathlib import Path
from types import ModuleType
from typing import Any

from paddle import nn

from paddle_mnist.config import MODEL_FILE
from paddle_mnist.errors import UserError, explain_failure, unknown

# The names that constructors give to the number of classes.
CLASS_COUNTS = ("classes", "num_classes", "n_classes", "num_class", "class_num", "class_dim")


def import_network(model: str, classes: int, options: Mapping[str, Any]) -> nn.Layer:
    """A new network of the class, or from the function, that `model` names."""
    path, name = file_and_class(model)
    make = _find(_run(path), name, path)
    parameters = signature(make).parameters
    arguments = {key: classes for key in CLASS_COUNTS if key in parameters} | dict(options)
    try:
        signature(make).bind(**arguments)
    except TypeError as error:
        raise UserError(
            f"Cannot build {model}: {error}. Give its arguments as -o network.NAME=VALUE."
        ) from None
    try:
        network = make(**arguments)
    except Exception as error:  # The user's own code may raise anything.
        raise UserError(f"Cannot build {model}: {explain_failure(error)}") from error
    if not isinstance(network, nn.Layer):
        raise UserError(f"{model} gives a {type(network).__name__}, not a paddle.nn.Layer.")
    return network


def file_and_class(model: str) -> tuple[Path, str]:
    """The name is empty if none was given."""
    match = MODEL_FILE.fullmatch(model)
    assert match
    return Path(match["file"]).expanduser(), match["name"] or ""


def short_name(model: str) -> str:
    """A model's name as `model.json` has it: a file without its folder."""
    if not MODEL_FILE.fullmatch(model):
        return model
    path, name = file_and_class(model)
    return f"{path.name}:{name}".removesuffix(":")


def _run(path: Path) -> ModuleType:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    # Under a name of its own, so that a file called `random.py` hides no other module.
    spec = spec_from_file_location(f"own_network_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(folder := str(path.resolve().parent))  # It may import the files beside it.
    arguments, sys.argv = sys.argv, [str(path)]  # Our options are not for its own parser.
    try:
        exec(compile(path.read_bytes(), str(path.resolve()), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UserError(f"Cannot import {path}: {explain_failure(error)}") from error
    finally:
        sys.argv = arguments
        sys.path.remove(folder)
    return module


def _find(module: ModuleType, name: str, path: Path) -> Callable:
    layers = [
        key
        for key, value in vars(module).items()
        if isclass(value) and issubclass(value, nn.Layer) and value.__module__ == module.__name__
    ]
    if not name and len(layers) != 1:
        example = layers[-1] if layers else "Net"
        raise UserError(f"Say which class of {path} to use, as in --model {path}:{example}")
    found = getattr(module, name or layers[0], None)
    if isinstance(found, nn.Layer):
        return lambda: found
    if not callable(found):
        raise unknown(f"class in {path}:", name, layers)
    return found
