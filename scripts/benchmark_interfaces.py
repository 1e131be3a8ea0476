"""Each feature through Python and the command line, on small, usual and ten times the usual data.

The data are three noisy curves of a synthetic rubber. benchmark_solvers.py times the SavedModel and
generated code.

python      a fit in a process that has compiled it before
commands    whole commands, with the import of TensorFlow
load        `cannzoo.load` and a first stress, for every zoo entry
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.materials.known_energies import material
from common import run_parts, show, timed

import cannzoo
from cannzoo import zoo
from cannzoo.data import write_table

POINTS = (5, 20, 200)
HEADER = ["", *(f"{3 * points} points" for points in POINTS)]


def data(points: int) -> cannzoo.Experiment:
    return material(206).measure(points=points)


def seconds(work: partial) -> str:
    work()
    start = time.perf_counter()
    work()
    return f"{time.perf_counter() - start:.2f} s"


def python(_: Path) -> None:
    families = ("gent", "ogden", "sparse", "polyconvex", "hybrid", "cann", "sle-kan", "ckan", "auto")
    rows = [
        [f"`fit`, {name}", *(seconds(partial(cannzoo.fit, data(n), name)) for n in POINTS)]
        for name in families
    ]
    model = cannzoo.load("treloar")
    rows.append(["`predict`", *(seconds(partial(cannzoo.predict, model, data(n))) for n in POINTS)])
    show("Python, once compiled", HEADER, rows)


def commands(_: Path) -> None:
    lines = {
        "read": "read {0}.csv",
        "fit --model gent": "fit {0}.csv --model gent --out {0}-gent",
        "fit --model cann": "fit {0}.csv --model cann --out {0}-cann",
        "fit": "fit {0}.csv --out {0}",
        "predict": "predict {0} {0}.csv",
        "check": "check {0}",
        "export --to c": "export {0} --to c --out {0}-c",
    }
    with tempfile.TemporaryDirectory() as folder:
        stems = [f"{folder}/{points}" for points in POINTS]
        for points, stem in zip(POINTS, stems, strict=True):
            write_table(data(points).table(), f"{stem}.csv")

        def run(line: str, stem: str) -> str:
            return f"{timed('-m', 'cannzoo', *(word.format(stem) for word in line.split()))[0]:.1f} s"

        show(
            "Commands",
            HEADER,
            [[f"`{name}`", *(run(line, s) for s in stems)] for name, line in lines.items()],
        )


def load(_: Path) -> None:
    times = {name: float(timed(__file__, "--load", name)[2]) for name in zoo.entries()}
    slowest, median = max(times, key=times.get), np.median(list(times.values()))
    print(f"\nLoad and first stress: median {median:.2f} s, {times[slowest]:.2f} s ({slowest}).")


def _load(name: str) -> float:
    state = np.diag([1.05, 1, 1]) if "symmetry" in zoo.entries()[name] else 0.05
    cannzoo.models  # noqa: B018 (imports TensorFlow, which is not timed)
    start = time.perf_counter()
    cannzoo.load(name).stress(state)
    return time.perf_counter() - start


if __name__ == "__main__":
    if sys.argv[1:2] == ["--load"]:
        print(_load(sys.argv[2]))
    else:
        run_parts({"python": python, "commands": commands, "load": load}, __doc__)
