"""Charts, and the report as a browser shows and prints it."""

import ast
import json
import re
import shlex
import shutil
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from matplotlib.text import Text
from support import ROOT, TINY, browser_page
from test_commands import call
from test_evaluation import made_up

import paddle_mnist as pm
from paddle_mnist.evaluation import charts, fonts
from paddle_mnist.evaluation.canvas import DPI, ORANGE
from paddle_mnist.evaluation.chinese import CHINESE
from paddle_mnist.evaluation.language import LOCALE_VARIABLES, Translator
from paddle_mnist.evaluation.origin import Origin
from paddle_mnist.evaluation.report import write_results
from paddle_mnist.models.adapter import LAYOUTS, Fitting
from paddle_mnist.recipes import resolve
from paddle_mnist.runs.given import Given
from paddle_mnist.runs.settings import configure

LONG = [f"Department_of_{x}_handwritten_forms_2024" for x in ("Physics", "Physiology", "Law")]
LONG += ["W" * 70 + "1", "W" * 70 + "2", "手写数字识别的一个很长很长很长的类别名称", "x"]
needs_chinese_font = pytest.mark.skipif(not fonts.families_for("裤子"), reason="no Chinese font")


def texts_of(chart):
    chart.render()
    drawn = [text for axes in chart.axes if axes.axison for text in axes.findobj(Text)]
    drawn += [text for axes in chart.axes if not axes.axison for text in axes.texts]
    return [text for text in drawn if text.get_visible() and text.get_text()]


def report_of(evaluation, finished, **options):
    write_results(
        Path(), evaluation, finished.model, {}, Origin({"dataset": "<i>"}, ["x"]), **options
    )
    return Path("report.html").read_text(encoding="utf-8")


def test_the_bars_stand_in_class_order_and_the_weakest_stands_out():
    from matplotlib.colors import to_hex

    values = [0.995, 0.999, 0.984, None, 0.991]
    metrics = {"class_names": list("01234"), "per_class_accuracy": values, "test_accuracy": 0.99}
    (axes,) = charts.per_class_chart(metrics).axes
    assert [bar.get_height() for bar in axes.patches] == [value or 0 for value in values]
    assert [label.get_text() for label in axes.get_xticklabels()] == list("01234")
    assert [text.get_text() for text in axes.texts] == ["99.5", "99.9", "98.4", "none", "99.1"]
    assert [to_hex(bar.get_facecolor()) == ORANGE for bar in axes.patches] == [0, 0, 1, 0, 0]
    for lowest, start in [(0.984, 0.98), (0.974, 0.95), (0.85, 0.8), (0.58, 0)]:
        (axes,) = charts.per_class_chart(metrics | {"per_class_accuracy": [1] * 4 + [lowest]}).axes
        assert axes.get_ylim()[0] == start
        assert axes.get_ylabel() == (f"accuracy, from {start:.0%}" if start else "accuracy")


@pytest.mark.parametrize("names", [LONG, [f"{k:02}" for k in range(26)]], ids=["long", "many"])
def test_no_text_overprints_or_is_cut_off(names):
    evaluation = made_up(names)
    figures = evaluation.figures()
    drawn = [charts.per_class_chart(figures), charts.confusion_chart(figures)]
    for chart in [*drawn, charts.mistakes_chart(evaluation)]:
        boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts_of(chart)]
        assert [(a, b) for (a, x), (b, y) in combinations(boxes, 2) if x.overlaps(y)] == []
        assert [name for name, box in boxes if chart.bbox.count_contains(box.corners()) < 4] == []
    matrix = drawn[1].axes[0]
    assert len({label.get_text() for label in matrix.get_yticklabels()}) == len(names)
    shown = [text.get_text() for text in matrix.texts]
    assert sum(int(text) for text in shown if text.isdigit()) == 400 and "100%" in shown


def test_a_shortened_name_keeps_the_part_that_differs():
    labels = fonts.Lettering().names(LONG, range(3), charts.NAME_ROOM)
    assert [label.lstrip("…").split("_")[0] for label in labels.values()] == [
        *("Physics", "Physiology", "Law")
    ]


def test_the_report_stands_alone_and_names_stay_text(finished):
    names = ["<script>alert(1)</script>", r"$\nonsense$", "猫", "\U000f0000", "5%", "{}", "a\nb"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # matplotlib warns of every empty box.
        page = report_of(made_up(names), finished)
    assert "<script" not in page and "<i>" not in page and "&lt;script&gt;" in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


def test_ten_thousand_classes_make_a_small_report(finished):
    page = report_of(made_up([f"class {k}" for k in range(10_000)], 200), finished)
    assert len(page) < 400_000 and "weakest of 10,000 classes" in page
    assert re.search(r"Classes without test samples: 9,8\d\d", page)
    assert all(path.stat().st_size < 200_000 for path in Path().glob("*.png"))


def test_the_report_tells_what_was_left_out_adapted_and_inferred(finished, without_charts):
    evaluation, model = made_up("abc"), pm.load(finished.path).model
    evaluation.left_out = 1234
    model.info.inferred = ["the scaling is signed"]
    training = {"adaptations": ["pictures are resized to 32×32"]}
    write_results(Path(), evaluation, model, training, Origin({}, []), "zh")
    page = Path("report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("1,234 个测试样本", "图片被缩放到 32×32", "方式是 signed"))


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "en_GB"}, "en"),
        ({"LANGUAGE": "zh:en", "LANG": "C"}, "zh"),
        ({"LANG": "de_DE"}, "en"),
        ({}, "zh"),
    ],
)
def test_the_language_follows_the_locale(variables, language, monkeypatch):
    monkeypatch.setattr("locale.setlocale", lambda _: "Chinese (Simplified)_China.936")  # Windows
    for name in LOCALE_VARIABLES:
        monkeypatch.setenv(name, variables.get(name, ""))
    assert Translator().language == language
    assert Translator("EN").language == "en"
    with pytest.raises(pm.UserError, match="Unknown language"):
        Translator("klingon")


def test_every_phrase_has_its_chinese():
    phrases = set()
    for path in (ROOT / "paddle_mnist").rglob("*"):
        if path.suffix in (".py", ".html"):
            source = path.read_text(encoding="utf-8")
            phrases |= set(re.findall(r"""\bsay\(\s*("[^"]+"|'[^']+')""", source))
    assert len(phrases) > 50 and set(map(ast.literal_eval, phrases)) <= CHINESE.keys()
    for layout in LAYOUTS:
        for note in Fitting(layout, 32, "none", 0, 10, (True,)).notes():
            assert Translator("zh").finished(note) != note


@needs_chinese_font
def test_a_chinese_report_has_no_english(finished):
    call("eval", "--checkpoint", finished.path, "--language", "zh", "--output", "zh")
    page = Path("zh/report.html").read_text(encoding="utf-8")
    prose = re.sub(r"(?s)<(style|pre|code|title|h1).*?</\1>|<dd.*?</div>|<td>[^<]*", "", page)
    assert set(re.findall("[A-Za-z]{2,}", re.sub("<[^>]*>", " ", prose))) <= {"Muon"}
    plots = (finished.plot_per_class, finished.plot_confusion, finished.plot_curves)
    for chart in (plot(language="zh") for plot in (*plots, finished.plot_mistakes)):
        assert not any(re.search("[a-z]", text.get_text()) for text in texts_of(chart))
    assert "准确率" in finished.plot_per_class(chinese=True).axes[0].get_title()


def test_without_a_chinese_font_charts_stay_in_english(monkeypatch):
    if fonts.families_for("裤子"):
        assert fonts.Lettering("zh").names(["Trouser"], [0], 1) == {0: "裤子"}
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", list)
    for name in ("families_for", "_chinese_families"):
        monkeypatch.setattr(fonts, name, getattr(fonts, name).__wrapped__)
    letters = fonts.Lettering("zh")
    assert letters.names(["Trouser", "狗"], [0, 1], 1) == {0: "Trouser", 1: "#1"}
    assert letters.say("loss") == "loss"


@pytest.mark.parametrize(
    ("file", "changes"),
    [
        *((path, {}) for path in sorted((ROOT / "configs/tutorials").glob("*.yaml"))),
        (None, {"model": "fast", "epochs": 5}),
        (None, {"model": "fc", "min_steps": 0, "scaling": (-2, 2), "learning_rate": 1e-5}),
        (None, {"model": "best", "dataset": "fashion", "optimizer": "adamw", "steps": 7}),
        (None, {"model": "fc", "dataset": "my $data; 一.csv", "network": {"hidden": [8, 4]}}),
    ],
)
def test_the_command_in_the_report_repeats_the_run(file, changes, monkeypatch):
    config, asked = configure(file, [changes], Given()).config, {}

    def train(overrides, **settings):
        asked.update(configure(None, [overrides, settings], Given()).config.in_effect())
        raise pm.UserError("That is far enough.")

    monkeypatch.setattr("paddle_mnist.api.train", train)
    (command,) = Origin.of_run(config, Path("run")).commands
    call(*shlex.split(command)[3:])
    assert asked == config.in_effect()


def test_a_run_of_format_1_still_plots_and_compares(finished):
    old = pm.load(shutil.copytree(ROOT / "tests/fixtures/format_1/finished", "old"))
    for plot in (old.plot_per_class, old.plot_confusion, old.plot_curves):
        assert plot().png()
    assert "16.20%" in pm.compare(old, finished).save("both").read_text(encoding="utf-8")
    call("eval", "--checkpoint", "old", "--output", "again")
    assert "18.75%" in Path("again/report.html").read_text(encoding="utf-8")

    wide = made_up([str(k) for k in range(70)]).figures()
    counts = [each["count"] for each in wide.pop("confusions")]
    assert [bar.get_width() for bar in charts.confusion_chart(wide).axes[0].patches] == counts[:20]
    assert resolve(old.path / "config.yaml").language is None


@pytest.mark.slow
def test_reports_on_a_phone_and_on_paper(finished, small):
    report_of(made_up(LONG), finished)
    other = pm.train("softmax", dataset=small, language="zh", **TINY)
    pages = [finished.path, other.path, Path(), pm.compare(finished, other).save("both").parent]
    with browser_page() as page:
        page.set_viewport_size({"width": 390, "height": 800})
        for folder in pages:
            page.goto((folder / "report.html").resolve().as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            images = "[...document.querySelectorAll('.chart img')]"
            scale = min(page.evaluate(f"{images}.map(i => i.clientWidth / i.naturalWidth)"))
            assert fonts.TEXT_SIZE / 72 * DPI * scale >= 9.9  # pixels

            headings = page.locator("h2").all_inner_texts()
            for sheet in pypdfium2.PdfDocument(page.pdf(format="A4")):
                text = sheet.get_textpage()
                lowest_text = text.get_charbox(text.count_chars() - 1)[1]
                pictures = sheet.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
                ends_in_picture = any(each.get_bounds()[1] < lowest_text for each in pictures)
                assert ends_in_picture or text.get_text_range().splitlines()[-1] not in headings
                assert np.asarray(sheet.render(scale=0.2).to_pil()).std() > 5
    assert json.loads((other.path / "metrics.json").read_bytes())["layers"][1]["shape"] == [10]
