"""The pad in a real browser, with a mouse and with fingers."""

import csv
import io
import re
import shutil
import threading
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect
from support import ROOT, browser_page, serving
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

import paddle_mnist as pm
from benchmarks.handwriting import encoded, on_paper, write
from benchmarks.score_sheets import Form, sheet_of
from paddle_mnist.deploy.server import LARGEST_UPLOAD, make_app

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>"
SEVEN = [(0.4, 0.23), (0.58, 0.23), (0.47, 0.8)]
ONE = [(0.75, 0.2), (0.74, 0.8)]
PHONE, SIDEWAYS = {"width": 375, "height": 667}, {"width": 740, "height": 340}
# Words in a column of numbers are doubtful for certain, whatever the reader's weights.
TEXTS = [["#60", "Mark", "#30"], ["#40", "#50", ""], ["#70", "#80", "Wang"], ["#12", "#23", "#34"]]


@pytest.fixture(scope="module")
def home(finished, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    shutil.copytree(finished.path, folder / "output" / MARKUP)
    return folder


@pytest.fixture(scope="module")
def site(home):
    with serving(home) as (address, _), browser_page() as first:
        yield address, first.context.browser


def visit(site, **options):
    address, browser = site
    with browser.new_context(**options) as context:
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        expect(page.locator("#model option").first).to_be_attached()
        yield page
        assert errors == []
        assert all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in requests)


@pytest.fixture
def page(site):
    yield from visit(site, permissions=["clipboard-read"])


@pytest.fixture
def phone(site):
    yield from visit(site, viewport=PHONE, has_touch=True, is_mobile=True)


def places(page, shares, target="#ink"):
    box = page.locator(target).bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares]


def draw(page, shares, button="left", target="#ink"):
    first, *rest = places(page, shares, target)
    page.mouse.move(*first)
    page.mouse.down(button=button)
    for point in rest:
        page.mouse.move(*point, steps=6)
    page.mouse.up(button=button)


def touch(page, *fingers, target="#ink"):
    """Each finger follows its own points, all at once."""
    session = page.context.new_cdp_session(page)
    paths = [np.array(places(page, finger, target)) for finger in fingers]
    for step, share in enumerate(np.linspace(0, 1, 9)):
        points = [
            {"id": finger}
            | {
                axis: np.interp(share, np.linspace(0, 1, len(path)), values)
                for axis, values in zip("xy", path.T, strict=True)
            }
            for finger, path in enumerate(paths)
        ]
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def choose(page, **files):
    chosen = [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    page.set_input_files("#file", chosen)


def score_sheet():
    return encoded(sheet_of(Form(TEXTS, [180] * 3))[0])


def downloaded(page, button):
    with page.expect_download() as download:
        page.click(button)
    return Path(download.value.path()).read_bytes()


def test_drawing_with_each_model(page):
    expect(page.locator("#model option")).to_have_text(
        ["内置 · bundled reader", f"output/{MARKUP}"]
    )
    draw(page, SEVEN)
    expect(page.locator("#text")).to_have_text("7")
    expect(page.locator(".item b").first).to_have_text("7")
    page.select_option("#model", index=1)
    expect(page.locator("#seen img")).to_have_js_property("naturalHeight", 28)


def test_undo_takes_back_a_stroke_or_a_clearing(page):
    draw(page, SEVEN)
    draw(page, ONE)
    expect(page.locator("#text")).to_have_text(re.compile("7 ?1"))
    page.keyboard.press("Control+z")
    expect(page.locator("#text")).to_have_text("7")
    page.click("#clear")
    expect(page.locator("#text")).to_have_text("")
    page.click("#undo")
    expect(page.locator("#text")).to_have_text("7")


def test_the_right_button_does_not_draw(page):
    draw(page, ONE, button="right")
    expect(page.locator("#undo")).to_be_disabled()


def test_a_second_finger_does_not_draw(phone):
    touch(phone, SEVEN, ONE)
    expect(phone.locator("#text")).to_have_text("7")


def test_a_tap_on_clear_just_after_a_quick_stroke(phone):
    ((x, y),) = places(phone, [(0.5, 0.5)], "#clear")
    touch(phone, [(0.1, 0.5), (0.9, 0.1)])
    phone.touchscreen.tap(x, y)
    expect(phone.locator("#status")).to_have_text("")


def test_an_old_answer_is_not_called_sure(page):
    draw(page, SEVEN)
    expect(page.locator("#status")).to_have_class("ok")
    held = []
    page.route("**/predict*", lambda route: held.append(route))
    with page.expect_request("**/predict*"):
        draw(page, ONE)
    expect(page.locator("#status")).to_have_text("识别中… · reading…")
    page.unroute("**/predict*")


def test_the_list_of_models_keeps_up(page, home):
    shutil.copytree(home / "output" / MARKUP, home / "output/new")
    page.select_option("#model", "output/new")
    shutil.rmtree(home / "output/new")
    expect(page.locator("#model option")).to_have_count(2)
    expect(page.locator("#model")).to_have_value("reader")


def test_a_bad_file_is_explained_in_both_languages_and_wipes_nothing(page):
    draw(page, SEVEN)
    Path("huge.png").write_bytes(bytes(LARGEST_UPLOAD + 1))
    Path("notes.png").write_text("no picture")
    Path("cut.png").write_bytes(score_sheet()[:500])
    page.set_input_files("#file", ["huge.png", "notes.png", "cut.png"])
    words = ["超过 40 MB.*larger than 40 MB", "不是图片.*is not a PNG", "已损坏.*cannot be read"]
    expect(page.locator("#notices .error")).to_have_text([re.compile(w, re.S) for w in words])
    expect(page.locator("#ink")).to_be_visible()
    expect(page.locator("#text")).to_have_text("7")


@pytest.mark.parametrize("format", ["HEIF", "TIFF", "WEBP"])
def test_a_turned_photo_is_shown_upright_with_its_boxes_on_the_writing(page, format):
    pillow_heif.register_heif_opener()
    photo, exif = Image.fromarray(on_paper(write("42", at=(0.25, 0.3)))), Image.Exif()
    exif[0x0112] = 6
    choose(page, **{MARKUP: encoded(photo.rotate(90, expand=True), format, exif=exif.tobytes())})
    expect(page.locator("#text")).to_have_text("42")
    expect(page.locator("#name")).to_have_text(MARKUP)
    shown = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L"))
    box = page.locator("polygon").bounding_box()
    x, y, width, height = (round(box[key]) for key in ("x", "y", "width", "height"))
    assert np.mean(shown[y + 5 : y + height - 5, x + 5 : x + width - 5] < 110) > 0.04
    ((left, top),) = places(page, [(0.25, 0.3)], "#viewer image")
    assert x < left < x + width and y < top < y + height


def test_touching_a_photo_moves_it_and_erases_nothing(phone):
    choose(phone, photo=encoded(on_paper(write("42"))))
    expect(phone.locator("#text")).to_have_text("42")
    before = phone.locator("#viewer image").bounding_box()
    phone.tap("#viewer")
    touch(phone, [(0.45, 0.4), (0.2, 0.4)], [(0.55, 0.4), (0.8, 0.4)], target="#viewer")
    zoomed = phone.locator("#viewer image").bounding_box()
    touch(phone, [(0.3, 0.4), (0.7, 0.4)], target="#viewer")
    assert zoomed["width"] > 3 * before["width"]
    assert phone.locator("#viewer image").bounding_box()["x"] > zoomed["x"] + 50
    expect(phone.locator("#text")).to_have_text("42")


def test_a_long_number_is_not_broken(phone):
    number = "110101199003074477"
    choose(phone, photo=encoded(on_paper(write(number, (1600, 300)))))
    expect(phone.locator("#text")).to_have_text(number)
    (line,) = phone.locator("#text span").evaluate("span => [...span.getClientRects()]")
    assert line["right"] < PHONE["width"]


@pytest.mark.parametrize("viewport", [PHONE, SIDEWAYS], ids=["upright", "sideways"])
def test_all_that_matters_is_on_a_phones_screen(phone, viewport):
    phone.set_viewport_size(viewport)
    touch(phone, SEVEN)
    expect(phone.locator("#text")).to_have_text("7")
    for part in ("#ink", "#text", "#status", "#undo", "#clear", "#open"):
        expect(phone.locator(part)).to_be_in_viewport(ratio=0.99)
    choose(phone, sheet=score_sheet())
    for part in ("#viewer", "#crop", "#confirm", "#copy", "#crops", "#grids input >> nth=0"):
        expect(phone.locator(part)).to_be_in_viewport(ratio=0.99)


def test_checking_a_pile(page):
    draw(page, SEVEN)
    sheet = Image.open(io.BytesIO(score_sheet()))
    choose(
        page,
        **{
            "一班.pdf": encoded(
                sheet, "PDF", save_all=True, append_images=[sheet], resolution=200, quality=95
            )
        },
    )
    cells = page.locator("#grids input")
    expect(page.locator("#left")).to_contain_text("4 to check")
    expect(cells.nth(1)).to_be_focused()
    page.keyboard.press("Tab")
    expect(cells.nth(8)).to_be_focused()
    page.keyboard.type("=9")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("20")
    page.keyboard.press("Enter")
    expect(page.locator("#pages")).to_have_value("1")
    expect(page.locator("#left")).to_contain_text("2 to check")

    page.reload()
    page.click("#previous")
    expect(cells.nth(1)).to_have_value("20")
    page.locator("polygon").nth(4).click()
    expect(cells.nth(4)).to_be_focused()
    page.click("#copy")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "60\t20\t30\n40\t50\t\n70\t80\t'=9\n12\t23\t34"

    rows = list(csv.reader(downloaded(page, "#csv").decode("utf-8-sig").splitlines()))
    assert rows[1] == ["一班.pdf", "1", "1", "1", "ok", "", "60", "20", "30"]
    assert rows[5] == ["一班.pdf", "2", "1", "1", "unsure", "check c2", "60", "?", "30"]
    book = openpyxl.load_workbook(io.BytesIO(downloaded(page, "#xlsx"))).active
    assert (book["H2"].value, book["I4"].data_type, len(book._images)) == (20, "s", 2)

    page.once("dialog", lambda dialog: dialog.dismiss())
    page.click("#clear")
    expect(cells.nth(1)).to_have_value("20")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#clear")
    expect(page.locator("#ink")).to_be_visible()
    page.reload()
    expect(page.locator("#model option").first).to_be_attached()
    expect(page.locator("#ink")).to_be_visible()


def test_checked_crops_are_upright_and_labelled(page):
    choose(page, sheet=encoded(np.rot90(sheet_of(Form(TEXTS, [180] * 3))[0])))
    page.locator("#grids input").nth(1).fill("马克")
    page.locator("#grids input").nth(11).press("Enter")
    zipfile.ZipFile(io.BytesIO(downloaded(page, "#crops"))).extractall("crops")
    with Path("crops/labels.csv").open() as file:
        name, number = csv.DictReader(file)
    assert (name["label"], number["label"]) == ("?", "34")
    reading = pm.read(Path("crops", number["path"]))
    assert (reading.text, reading.turned) == ("34", 0)


def test_under_a_path_prefix(page):
    mounted = {"/api_serving/8050": make_app("reader", pm.load().model)}
    mounted["/api_serving/8050"].url_map.strict_slashes = False
    server = make_server("127.0.0.1", 0, DispatcherMiddleware(NotFound(), mounted), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        page.goto(f"http://127.0.0.1:{server.port}/api_serving/8050")
        expect(page.locator("#model option").first).to_be_attached()
        page.set_input_files("#file", ROOT / "img.png")
        expect(page.locator("#text")).to_have_text("7")
        assert b"img.png" in downloaded(page, "#csv")
    finally:
        server.shutdown()
