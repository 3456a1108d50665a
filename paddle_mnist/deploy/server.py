"""The drawing pad's web server."""

import ipaddress
import logging
import socket
from base64 import b64encode
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from flask import Flask, Response, abort, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from paddle_mnist.checkpoint import BUNDLED_READER, Predictor, load_model
from paddle_mnist.checkpoint.loading import finished_runs
from paddle_mnist.errors import UserError
from paddle_mnist.reading import Reading, read_all

LARGEST_UPLOAD = 40 << 20  # bytes; a 50-megapixel phone photo has about 20 MB
MOST_SHOWN = 40  # items with probabilities, and pictures that the network saw
ONLY_FROM_HERE = "default-src 'self'; img-src 'self' data: blob:"


def make_app(name: str, default: Predictor, loopback_only: bool = True) -> Flask:
    """A request gets the `default` model, listed as `name`, unless it asks for another."""
    app = Flask(__name__, static_folder="pad", static_url_path="")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_UPLOAD
    if loopback_only:  # Else a foreign page could reach it through a name that points here.
        app.config["TRUSTED_HOSTS"] = ["localhost", "127.0.0.1", "[::1]"]

    def offered() -> dict[str, Predictor | Path]:
        """A request picks among these by name; it can never name a path."""
        runs = {folder.as_posix(): folder for folder in finished_runs()}
        others = {"reader": BUNDLED_READER, **runs}
        return {name: default} | {key: path for key, path in others.items() if key != name}

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/models")
    def models() -> list[str]:
        return list(offered())

    @app.post("/predict")
    def predict() -> tuple[dict[str, Any], int]:
        choice = offered().get(request.args["model"]) if "model" in request.args else default
        if choice is None:
            abort(404, "There is no such model. GET /models lists them.")
        model = (
            choice if isinstance(choice, Predictor) else _load(choice, choice.stat().st_mtime_ns)
        )
        is_form = request.mimetype == "multipart/form-data"
        upload = next(iter(request.files.values()), None) if is_form else None
        content = upload.read() if upload else request.get_data()
        (reading,) = read_all(model, [content])
        reading.path = upload.filename if upload else None
        details = _details(reading, model) if "details" in request.args else {}
        return reading.to_json() | details, 400 if reading.message else 200

    @app.errorhandler(HTTPException)
    @app.errorhandler(UserError)
    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        message = getattr(error, "description", str(error))
        return {"status": "error", "message": message}, getattr(error, "code", 400)

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = ONLY_FROM_HERE
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


def make_server(host: str, port: int, name: str, default: Predictor) -> tuple[Any, str]:
    """A server that is listening, and its address."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error}). Try another --port.") from None
    bound, port = listener.getsockname()[:2]
    app = make_app(name, default, loopback_only=bound in ("127.0.0.1", "::1"))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A queue is no fault.
    # Twice the app's limit, so that a photo just over it still gets the app's message.
    server = create_server(
        app, sockets=[listener], threads=2, max_request_body_size=2 * LARGEST_UPLOAD
    )
    shown = "127.0.0.1" if ipaddress.ip_address(bound).is_unspecified else bound
    return server, f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"


@lru_cache(maxsize=8)
def _load(folder: Path, _changed_at: int) -> Predictor:
    return load_model(folder)


def _details(reading: Reading, model: Predictor) -> dict[str, Any]:
    """What the page shows beside the answer."""
    items = reading.items[:MOST_SHOWN]
    return {
        "class_names": model.info.class_names,
        "probabilities": [item.probabilities.astype(float).round(4).tolist() for item in items],
        "seen": [_as_data_url(image) for image in reading.seen[:MOST_SHOWN]],
    }


def _as_data_url(image: np.ndarray) -> str:
    return f"data:image/png;base64,{b64encode(cv2.imencode('.png', image)[1].tobytes()).decode()}"
