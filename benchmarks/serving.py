"""The drawing pad's server, on loopback, with one client and with several."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from statistics import median
from urllib.request import ProxyHandler, build_opener

import click

from benchmarks.handwriting import encoded, on_paper, write
from benchmarks.measure import ROOT, header, row
from benchmarks.sheets import class_list_photo

NUMBERS = ("7", "42", "2026", "385")


@click.command()
@click.option("--clients", default=8, show_default=True)
@click.option("--seconds", default=60, show_default=True)
def serve(clients: int, seconds: int) -> None:
    """Time for a drawing; errors and memory under load; time for a score sheet."""
    import psutil

    drawings = {text: encoded(on_paper(write(text, (600, 300), 150))) for text in NUMBERS}
    command = [sys.executable, str(ROOT / "tools/serve.py"), "--port", "0", "--no-open"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            words = (word for line in server.stderr or () for word in line.split())
            address = next(word for word in words if word.startswith("http://"))
            header("clients", "seconds", "answers", "wrong", "median, ms", "memory after, MB")
            for count, duration in ((1, 3), (clients, seconds / 2), (clients, seconds / 2)):
                with ThreadPoolExecutor(count) as pool:
                    jobs = [pool.submit(_client, address, drawings, duration) for _ in range(count)]
                times, right = zip(
                    *(answer for job in jobs for answer in job.result()), strict=True
                )
                memory = psutil.Process(server.pid).memory_info().rss >> 20
                wrong = right.count(False)
                row(
                    count, f"{duration:g}", len(times), wrong, f"{1000 * median(times):.1f}", memory
                )
            header("request", "median, ms")
            row("a 12-megapixel class list, to check", f"{1000 * _sheet_seconds(address):.0f}")
        finally:
            server.terminate()


def _sheet_seconds(address: str) -> float:
    opener, photo, times = build_opener(ProxyHandler({})), class_list_photo(), []
    for _ in range(5):
        started = time.perf_counter()
        with opener.open(f"{address}predict?sheet=1", photo, timeout=30) as response:
            response.read()
        times.append(time.perf_counter() - started)
    return median(times)


def _client(address: str, drawings: dict[str, bytes], seconds: float) -> list[tuple[float, bool]]:
    """How long each answer took, and whether it was right. Any error ends the benchmark."""
    opener, answers = build_opener(ProxyHandler({})), []
    deadline, texts = time.perf_counter() + seconds, cycle(drawings)
    while (started := time.perf_counter()) < deadline:
        text = next(texts)
        with opener.open(f"{address}predict?details=1", drawings[text], timeout=30) as response:
            is_right = json.load(response)["text"] == text
        answers.append((time.perf_counter() - started, is_right))
    return answers
