import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from urllib.error import HTTPError

import pytest
from PIL import Image, ImageDraw
from support import ROOT, loopback, serving

import paddle_mnist as pm
from benchmarks.handwriting import encoded, on_paper, write
from benchmarks.score_sheets import marks, sheet_of
from paddle_mnist.deploy.server import LARGEST_UPLOAD, make_app

DIGIT, PAGE = ROOT / "img.png", ROOT / "docs/images/page.jpg"


@pytest.fixture
def client(finished):
    shutil.copytree(finished.path, "output/mine")
    return make_app("reader", pm.load().model).test_client()


def test_predict_returns_the_json_of_infer(client, finished):
    expected = pm.read(PAGE).to_json()
    assert client.post("/predict", data=PAGE.read_bytes()).json == expected | {"path": None}
    form = {"file": (io.BytesIO(PAGE.read_bytes()), "页.jpg")}
    assert client.post("/predict", data=form).json == expected | {"path": "页.jpg"}
    by_mine = client.post("/predict?model=output/mine", data=DIGIT.read_bytes()).json
    assert by_mine == finished.read(DIGIT).to_json() | {"path": None}


def test_a_request_names_no_path(client, finished):
    assert client.get("/models").json == ["reader", "output/mine"]
    for model in (str(finished.path), "output/../output/mine"):
        assert client.post("/predict", query_string={"model": model}).status_code == 404
    assert client.post("/predict", data=str(DIGIT)).json["status"] == "error"
    assert client.get("/../server.py").status_code == 404


def test_bad_requests_get_a_message(client):
    for content, code in [(b"", 400), (b"text", 400), (bytes(LARGEST_UPLOAD + 1), 413)]:
        response = client.post("/predict", data=content)
        assert (response.status_code, response.json["status"]) == (code, "error")
    assert client.get("/models", headers={"Host": "elsewhere.example"}).status_code == 400


def test_it_answers_to_each_name_of_the_loopback(client):
    for host in ("localhost", "127.0.0.1:8050", "[::1]:8050", "[::1]"):
        assert client.get("/models", headers={"Host": host}).status_code == 200


def test_details_can_be_turned_off(client):
    for value, is_on in {"1": True, "": True, "0": False, "False": False}.items():
        answer = client.post(f"/predict?details={value}", data=DIGIT.read_bytes()).json
        assert ("seen" in answer) == is_on


def test_a_document_gets_a_line_for_each_page(client):
    first, second = (Image.fromarray(on_paper(write(text))) for text in ("12", "345"))
    pdf = encoded(first, "PDF", save_all=True, append_images=[second])
    pages = map(json.loads, client.post("/predict", data=pdf).text.splitlines())
    assert [(each["page"], each["text"]) for each in pages] == [(1, "12"), (2, "345")]


def test_all_on_a_page_with_a_title_can_be_checked(client):
    page = Image.fromarray(sheet_of(marks(4, 4), margin=150)[0])
    ImageDraw.Draw(page).text((150, 40), "Name    and    Mark", "black", font_size=48)
    table, title = client.post("/predict?sheet=1", data=encoded(page)).json["sheet"]["grids"]
    assert (len(table["rows"]), table["is_table"], title["is_table"]) == (4, True, False)
    assert all(100 < x < 700 and y < 130 for cell in title["rows"][0] for x, y in cell["corners"])


@pytest.mark.parametrize("route", ["/sheet.csv", "/sheet.xlsx", "/crops.zip"])
def test_downloads_refuse_what_the_pad_would_not_send(client, route):
    ragged = {"is_table": True, "rows": [[{"text": "1"}], []]}
    no_picture = {"text": "1", "picture": "AAAA"}
    for content in ({}, [1], [{"path": "a", "page": 1, "grids": [ragged]}], [no_picture]):
        response = client.post(route, json=content)
        assert (response.status_code, response.json["status"]) == (400, "error")


@pytest.fixture(scope="module")
def address():
    with serving() as (address, _):
        yield address


@pytest.mark.slow
def test_being_terminated_is_no_crash():
    with serving() as (_, process):
        process.terminate()
        assert process.stderr.read() == ""


@pytest.mark.slow
def test_clients_at_once_each_get_their_own_answer(address):
    assert address.startswith("http://127.0.0.1:")

    def ask(path):
        with loopback.open(f"{address}predict", path.read_bytes()) as response:
            return json.load(response)["text"]

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, [DIGIT, PAGE] * 8))
    assert answers == [pm.read(DIGIT).text, pm.read(PAGE).text] * 8


@pytest.mark.slow
@pytest.mark.parametrize("chunked", [False, True])
def test_a_huge_upload_is_told_the_limit(address, chunked):
    megabytes = [bytes(1 << 20)] * 100
    with pytest.raises(HTTPError) as refused:
        loopback.open(f"{address}predict", iter(megabytes) if chunked else b"".join(megabytes))
    assert refused.value.code == 413
    assert "larger than 40 MB" in json.load(refused.value)["message"]


@pytest.mark.slow
def test_huge_pictures_at_once_take_little_memory_and_keep_none():
    psutil = pytest.importorskip("psutil")
    huge = encoded(Image.new("RGB", (12_000, 10_000), "white"), compress_level=1)
    with serving() as (address, process), ThreadPoolExecutor(4) as pool:
        loopback.open(f"{address}predict", DIGIT.read_bytes()).close()
        memory = psutil.Process(process.pid).memory_info
        before = peak = memory().rss
        jobs = [pool.submit(loopback.open, f"{address}predict", huge) for _ in range(4)]
        while wait(jobs, timeout=0.02).not_done:
            peak = max(peak, memory().rss)
        assert [json.load(job.result())["status"] for job in jobs] == ["blank"] * 4
        assert peak - before < 900 << 20  # One such picture takes 480 MB.
        assert memory().rss - before < 150 << 20
