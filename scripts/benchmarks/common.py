"""What the parts share: their tables, their pictures' folder, and the timing of a process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

ROOT = Path(__file__).parents[2]


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """As Markdown."""
    return "\n".join(
        "| " + " | ".join(map(str, line)) + " |" for line in [header, ["---"] * len(header), *rows]
    )


def percent(fraction: float, places: int = 0) -> str:
    return f"{100 * fraction:.{places}f} %"


def digits(values: Sequence[float], places: int = 4) -> str:
    return ", ".join(f"{value:.{places}f}" for value in values)


def r2(result: object) -> list[float]:
    return [score.r2 for score in result.scores.values()]


def picture(name: str) -> Path:
    """Where to save a picture that the manual does not show."""
    (ROOT / "results").mkdir(exist_ok=True)
    return ROOT / "results" / name


def in_new_process(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a module's function in a Python that has imported and compiled nothing else."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def timed(*arguments: str | Path) -> tuple[float, float]:
    """The seconds and peak gigabytes of Python run with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"Failed: {' '.join(command)}\n{output}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6
