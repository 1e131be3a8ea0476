"""`load_data` on long records, clean and messy, beside pandas on a clean file of the same numbers."""

import csv
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import seconds, table
from cannzoo import load_data

SPECIMEN = {"mode": "uniaxial", "area": "10 mm^2", "length": "20 mm"}


def _write_cases(folder: Path, rows: int) -> dict[str, tuple[Path, Path, dict[str, str]]]:
    """For each case: the clean file, the file that cannzoo reads, and its options."""
    noise = np.random.default_rng(0).normal(0, 0.002, rows)
    stretch = np.linspace(1, 4, rows)
    stress = 0.4 * (stretch - stretch**-2) + noise
    tidy = pd.DataFrame({"mode": "uniaxial", "stretch": stretch, "nominal_stress [MPa]": stress})
    tidy.round(6).to_csv(folder / "tidy.csv", index=False)

    travel = 30 * (1 - np.cos(np.linspace(0, 10 * np.pi, rows))) + noise
    force = 4 * (1 + travel / 20 - (1 + travel / 20) ** -2) + 10 * noise[::-1]
    raw = pd.DataFrame({"Time": np.arange(rows) / 1000, "Displacement": travel, "Force": force}).round(6)
    raw.to_csv(folder / "clean.csv", index=False)
    head = "Prüfung 7\r\nQuerschnitt;10;mm²\r\n\r\nTime;Displacement;Force\r\n(s);(mm);(N)\r\n"
    body = raw.to_csv(
        sep=";", decimal=",", quoting=csv.QUOTE_ALL, header=False, index=False, lineterminator=";\r\n"
    )
    (folder / "export.csv").write_bytes((head + body + "End of test\r\n").encode("cp1252"))
    return {
        "A tidy table": (folder / "tidy.csv", folder / "tidy.csv", {}),
        "A machine's export": (folder / "clean.csv", folder / "export.csv", SPECIMEN),
    }


def _peak_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def long_files() -> str:
    rows = []
    for count in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            for name, (clean, given, options) in _write_cases(Path(folder), count).items():
                jobs = partial(pd.read_csv, clean), partial(load_data, given, **options)
                theirs, ours = np.min([[seconds(job) for job in jobs] for _ in range(5)], axis=0)
                memory = _peak_megabytes(jobs[1])
                rows.append([name, f"{count:,}", f"{ours:.2f} s", f"{ours / theirs:.1f}", f"{memory:.0f} MB"])
    return table(["File", "Rows", "`load_data`", "Times pandas'", "Peak memory"], rows)
