"""The pad's web app. It keeps nothing: pictures and corrections stay in the browser."""

import hashlib
import json
import mimetypes
import re
from base64 import b64encode
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from paddle_mnist.checkpoint import BUNDLED_READER, Predictor, load_model
from paddle_mnist.checkpoint.loading import finished_runs
from paddle_mnist.deploy.checking import checked_sheet, crops_archive, data_url, page_to_check
from paddle_mnist.errors import UserError
from paddle_mnist.ops.machine import release_memory
from paddle_mnist.pictures.decode import FINE_PIXELS, count_pages, decode
from paddle_mnist.reading import Reading, read

LARGEST_UPLOAD = 40 << 20  # bytes; a 50-megapixel phone photo has about 20 MB
MOST_SHOWN = 40  # items with probabilities, and pictures that the network saw
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
PAD = Path(__file__).with_name("pad")


def make_app(name: str, default: Predictor, loopback_only: bool = True) -> Flask:
    """A request gets the `default` model, listed as `name`, unless it asks for another."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text.
    app = Flask(__name__, static_folder=PAD, static_url_path="")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_UPLOAD
    policy = _security_policy()

    def offered() -> dict[str, Predictor | Path]:
        """A request picks among these by name; it can never name a path."""
        runs = {folder.as_posix(): folder for folder in finished_runs()}
        others = {"reader": BUNDLED_READER, **runs}
        return {name: default} | {key: path for key, path in others.items() if key != name}

    @app.before_request
    def check_host() -> None:
        """Else a foreign page could reach the server through a name that points here."""
        if loopback_only and urlsplit(f"//{request.host}").hostname not in LOOPBACK_NAMES:
            abort(400, "This server answers only to localhost. Start it with --host 0.0.0.0.")

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/models")
    def models() -> tuple[list[str], dict[str, str]]:
        return list(offered()), {"X-Largest-Upload": str(LARGEST_UPLOAD)}

    @app.post("/predict")
    def predict() -> Response | tuple[Response, int]:
        choice = offered().get(request.args["model"]) if "model" in request.args else default
        if choice is None:
            abort(404, "There is no such model. GET /models lists them.")
        model = (
            choice if isinstance(choice, Predictor) else _load(choice, choice.stat().st_mtime_ns)
        )
        is_form = request.mimetype == "multipart/form-data"
        upload = next(iter(request.files.values()), None) if is_form else None
        content = upload.read() if upload else request.get_data()
        path, pages = upload.filename if upload else None, count_pages(content)
        answers = _answers(model, content, path, pages, _is_on("details"), _is_on("sheet"))
        if pages == 1:
            (answer,) = answers
            return jsonify(answer), 400 if "message" in answer else 200
        lines = (json.dumps(answer) + "\n" for answer in answers)
        return Response(lines, mimetype="application/x-ndjson", headers={"X-Pages": str(pages)})

    @app.post("/sheet.<any(csv, xlsx):suffix>")
    def sheet(suffix: str) -> Response:
        content = checked_sheet(request.get_data(), f".{suffix}")
        return Response(content, mimetype="application/octet-stream")

    @app.post("/crops.zip")
    def crops() -> Response:
        return Response(crops_archive(request.get_data()), mimetype="application/zip")

    @app.errorhandler(HTTPException)
    @app.errorhandler(UserError)
    def refuse(error: Exception) -> tuple[dict[str, Any], int]:
        message = getattr(error, "description", str(error))
        if isinstance(error, RequestEntityTooLarge):
            message = f"The file is larger than {LARGEST_UPLOAD >> 20} MB. Shrink or split it."
        return Reading(message=message).to_json(), getattr(error, "code", 400)

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


def _security_policy() -> str:
    """The page may load only what is here, and run no inline script but its own one."""
    (script,) = re.findall("<script>(.*?)</script>", (PAD / "index.html").read_text("utf-8"))
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return f"default-src 'self'; img-src 'self' data: blob:; script-src 'self' 'sha256-{digest}'"


def _is_on(option: str) -> bool:
    return request.args.get(option, "0").lower() not in ("0", "false", "no", "off")


@lru_cache(maxsize=8)
def _load(folder: Path, _changed_at: int) -> Predictor:
    return load_model(folder)


def _answers(
    model: Predictor, content: bytes, path: str | None, pages: int, details: bool, sheet: bool
) -> Iterator[dict[str, Any]]:
    """The JSON of each page. One page at a time is held."""
    for page in range(1, pages + 1):
        try:
            photo = decode(content, FINE_PIXELS, page=page)
            reading = read(model, photo)
        except UserError as error:
            yield Reading(path, message=str(error), page=page).to_json()
            continue
        reading.path, reading.page = path, page
        answer = reading.to_json() | (_details(reading, model) if details else {})
        yield answer | ({"sheet": page_to_check(reading, photo)} if sheet else {})
        if photo.size[0] * photo.size[1] > FINE_PIXELS:
            release_memory()


def _details(reading: Reading, model: Predictor) -> dict[str, Any]:
    """What the page shows beside the answer."""
    items = reading.items[:MOST_SHOWN]
    return {
        "class_names": model.info.class_names,
        "probabilities": [item.probabilities.astype(float).round(4).tolist() for item in items],
        "seen": [data_url(image, "png") for image in reading.seen[:MOST_SHOWN]],
    }
