"""The project's shape and its manual."""

import re

import pytest
from support import ROOT

from paddle_mnist.config import Config

LAYERS = [
    "__main__",
    "cli",
    "__init__",
    "api",
    "results",
    "training deploy",
    "evaluation reading",
    "checkpoint",
    "models ops data",
    "pictures",
    "recipes scores runtime files pickles",
    "config console",
    "errors",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
PAGES = [*ROOT.glob("README*.md"), *(ROOT / "docs").rglob("*.md")]


def test_imports_run_one_way():
    package = ROOT / "paddle_mnist"
    for path in package.rglob("*.py"):
        part = path.relative_to(package).parts[0].removesuffix(".py")
        for imported in re.findall(r"from paddle_mnist\.(\w+)", path.read_text(encoding="utf-8")):
            assert imported == part or LEVELS[imported] > LEVELS[part], (path, imported)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_each_page_exists_in_both_languages():
    english, chinese = ({p.name for p in (ROOT / d).glob("*.md")} for d in ("docs", "docs/zh-CN"))
    assert english == chinese


@pytest.mark.parametrize("page", ["docs/training.md", "docs/zh-CN/training.md"])
def test_every_setting_is_explained(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    assert [key for key in Config.model_fields if f"`{key}" not in text] == []
