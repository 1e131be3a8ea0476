"""Whole commands, in units of the time that Python takes to import TensorFlow."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.common import table, timed
from benchmarks.speed.cases import CASES, SIZES, points
from cannzoo.data import write_table

IMPORT = "-c", "import tensorflow, keras"
# Without its option, the card of a tissue or a foam may be refused.
AFTER_THE_FIT = {
    "`predict`": "predict {model} {data}",
    "`check`": "check {model}",
    "`export --to c`": "export {model} --to c --out {model}-c",
    "`export --to card`": "export {model} --to card --max-difference 1 --out {model}-card",
}


def command(line: str, **paths: object) -> tuple[float, float]:
    return timed("-m", "cannzoo", *(word.format_map(paths) for word in line.split()))


def features() -> str:
    rows, imports = [], []
    for name, case in CASES.items():
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                experiment, data, model = case(size), Path(folder, "data.csv"), Path(folder, "model")
                write_table(experiment.table(), data)
                imports.append(timed(*IMPORT)[0])
                fit, memory = command("fit {data} --out {model}", data=data, model=model)
                others = [command(line, data=data, model=model)[0] for line in AFTER_THE_FIT.values()]
            rows.append((name, points(experiment), [fit, *others], memory))
    unit = statistics.median(imports)
    cells = [
        [name, count, *(f"{one / unit:.1f}" for one in seconds), f"{memory:.1f} GB"]
        for name, count, seconds, memory in rows
    ]
    header = ["Material", "Points", "`fit`", *AFTER_THE_FIT, "Peak memory of `fit`"]
    return f"One import took {unit:.1f} s.\n\n{table(header, cells)}"


def datasets() -> str:
    names = "treloar", "brain-cortex", "skin", "heart", "foam-new-toe", "vhb4910"

    def fit(name: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            return command("fit {name} --out {folder}/model", name=name, folder=folder)[0]

    # The commands take turns, so that a slow spell of the machine hits them all.
    turns = [[timed(*IMPORT)[0], *map(fit, names)] for _ in range(3)]
    medians = [statistics.median(one) for one in zip(*turns, strict=True)]
    labels = ['`python -c "import tensorflow, keras"`', *(f"`cannzoo fit {name}`" for name in names)]
    rows = [
        [label, f"{seconds:.1f} s", f"{seconds / medians[0]:.1f}"]
        for label, seconds in zip(labels, medians, strict=True)
    ]
    return table(["Command", "Time", "Imports"], rows)
