"""The Python interface, in a process that has imported TensorFlow."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import cannzoo
from benchmarks.common import in_new_process, seconds, table
from benchmarks.speed.cases import CASES, SIZES, points, rubber


def _feature_times(name: str, size: int) -> list[str]:
    data, fit = CASES[name](size), cannzoo.fit
    first = seconds(partial(fit, data))
    start = time.perf_counter()
    result = fit(data)
    again = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        jobs = [
            partial(cannzoo.predict, result.model, data),
            lambda: result.checks,
            partial(result.save, model),
            partial(cannzoo.load, model),
        ]
        return [name, points(data), *(f"{one:.2f} s" for one in (first, again, *map(seconds, jobs)))]


def features() -> str:
    rows = [in_new_process(_feature_times, name, size) for name in CASES for size in SIZES]
    header = [
        "Material",
        "Points",
        "First `fit`",
        "Second `fit`",
        "`predict`",
        "`.checks`",
        "`.save`",
        "`load`",
    ]
    return table(header, rows)


def _family_times(family: str) -> list[str]:
    fit, (usual, large) = cannzoo.fit, map(rubber, SIZES)
    return [
        f"`{family}`",
        *(f"{seconds(partial(fit, data, family)):.2f} s" for data in (usual, usual, large)),
    ]


def families() -> str:
    names = "ckan", "gent", "ogden", "sparse", "cann", "polyconvex", "hybrid", "sle-kan"
    header = ["Family", "First fit", "Second fit", "Ten times the points"]
    return table(header, [in_new_process(_family_times, name) for name in names])


def _write_run(path: Path, count: int) -> None:
    """Random Green strains, as CalculiX prints them: 1,000 points for each increment."""
    rng = np.random.default_rng(0)
    places = np.column_stack(np.divmod(np.arange(1000), 8)) + 1
    with path.open("w", encoding="ascii") as file:
        for increment in range(1, count // 1000 + 1):
            file.write("\n strains (elem, integ.pnt.,exx,eyy,ezz,exy,exz,eyz) ")
            file.write(f"for set EALL and time {increment:14.7E}\n\n")
            strains = rng.uniform(-0.15, 0.15, (1000, 6))
            np.savetxt(file, np.hstack([places, strains]), "%10d %3d" + 6 * " %13.6E")


def strains_of_a_run() -> str:
    model, rows = cannzoo.load("brain-cortex"), []
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            _write_run(path := Path(folder, "run.dat"), count)
            rows.append(
                [f"{count:,}", f"{seconds(partial(cannzoo.checks.check_strains, model, path)):.1f} s"]
            )
    return table(["States in CalculiX's `.dat` file", "`check_strains`"], rows)
