"""The project's shape and its manual."""

import ast
import re
from collections import defaultdict

import pytest
from support import ROOT

from paddle_mnist.config import Config

PACKAGE = ROOT / "paddle_mnist"
LAYERS = [
    "__main__",
    "cli",
    "__init__",
    "api",
    "using",
    "results",
    "runs",
    "deploy",
    "evaluation",
    "reading",
    "checkpoint training",
    "tasks",
    "models ops data",
    "pictures",
    "recipes randomness runtime files pickles",
    "config console",
    "errors version",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
PAGES = [*ROOT.glob("README*.md"), *(ROOT / "docs").rglob("*.md")]


def imports_of(path):
    """Every module that a file imports, at its top or within a function."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, path
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for package, *names in (module.split(".") for module in imports_of(path)):
            if package == "paddle_mnist":
                target = names[0] if names and names[0] in LEVELS else "__init__"
                assert target == part or LEVELS[target] > LEVELS[part], (path, target)


def test_no_two_things_share_a_name():
    """The commands are named after the functions that they call."""
    places = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        if "cli" not in path.parts and not path.name.startswith("__"):
            places[path.name].append(path)
            for node in ast.parse(path.read_bytes()).body:
                if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name[0] != "_":
                    places[node.name].append(path)
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_commands_paste_into_any_shell(page):
    """PowerShell 5 lacks `&&`, cmd and zsh lack comments, and zsh trips on bare brackets."""
    text = page.read_text(encoding="utf-8")
    for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).splitlines():
        assert not re.search(r"&&|#|\$|[\[;']|\\$|^for ", re.sub(r'"[^"]*"', "", line)), line
    for command in re.findall(r"visualdl --logdir.*", text):
        assert "--disable-telemetry" in command
