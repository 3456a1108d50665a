"""让 Notebook 能够导入 paddle_mnist。

在 Notebook 里，它只补装缺少的库，已有的一律不动：内核可能已经加载了它们。
在终端里运行 `python notebooks/prepare.py`，还会升级过旧的库，但 Paddle 和它依赖的几个库除外。
"""

import importlib
import re
import site
import subprocess
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import VERSION_PATTERN

PROJECT = Path(__file__).resolve().parents[1]
NEVER_CHANGED = ("numpy", "protobuf", "paddlepaddle", "opencv")  # 名字以这些开头的库
ADVICE = f'请在终端里运行 python "{Path(__file__).resolve()}"，然后重启内核。'


def installed_versions() -> dict[str, str]:
    """同一个库装了两份时，排在前面的那份生效。"""
    found = reversed(list(distributions()))
    return {canonicalize_name(each.name): each.version for each in found if each.name}


def unmet_requirements(installed: dict[str, str]) -> tuple[list[str], list[str]]:
    """缺少的库，以及版本不合要求的库。"""
    text = (PROJECT / "pyproject.toml").read_text(encoding="utf-8")
    block = text.partition("\ndependencies = [")[2].partition("\n]")[0]
    missing, unfit = [], []
    for line in re.findall(r'(?m)^\s*"([^"]+)"', block):
        wanted = Requirement(line)
        name = canonicalize_name(wanted.name)
        if wanted.marker and not wanted.marker.evaluate():
            continue
        if name.startswith("opencv") and any(each.startswith("opencv") for each in installed):
            continue  # OpenCV 的各种发行版共用 cv2 这一个文件夹，再装一种就会弄坏它。
        if name not in installed:
            missing.append(line)
        elif not name.startswith(NEVER_CHANGED) and installed[name] not in wanted.specifier:
            unfit.append(line)
    return missing, unfit


def install(requirements: list[str], kept: dict[str, str]) -> None:
    """`kept` 里的库保持现有的版本。"""
    is_valid = re.compile(VERSION_PATTERN, re.VERBOSE | re.IGNORECASE).fullmatch
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "pins.txt")
        pins.write_text("".join(f"{k}=={v}\n" for k, v in kept.items() if is_valid(v)))
        print("正在安装：", ", ".join(requirements), flush=True)
        command = [sys.executable, "-m", "pip", "install", "-q", "-c", str(pins), *requirements]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"安装没有成功：\n{done.stderr}\n{'' if IN_TERMINAL else ADVICE}")
    site.addsitedir(site.getusersitepackages())  # 它可能刚刚才被创建。
    importlib.invalidate_caches()


IN_TERMINAL = __name__ == "__main__" and "ipykernel" not in sys.modules
versions = installed_versions()
absent, outdated = unmet_requirements(versions)
if IN_TERMINAL:
    if absent or outdated:
        install(
            absent + outdated, {k: v for k, v in versions.items() if k.startswith(NEVER_CHANGED)}
        )
else:
    if absent:
        install(absent, versions)
    if outdated:
        print(f"这些库的版本不合要求：{', '.join(outdated)}。如果后面出错，{ADVICE}")
    if str(PROJECT) not in sys.path:
        sys.path.insert(0, str(PROJECT))
    importlib.import_module(
        "paddle_mnist.runtime"
    ).start()  # 安静地导入 Paddle；没装时给出安装方法。
