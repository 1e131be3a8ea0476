"""Fitting, side by side with the published recipe. Every timed fit runs in a process of its own.

default  the default command and a second default fit, against TensorFlow's import
rubber   the recipe's 36 training points: first fit, refit, Adam, and the whole command
skin     the 402 biaxial states
large    a million and ten million (F, P) states of a known law
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.papers.published_points import published_points, training_part
from common import run_parts, show, timed

import cannzoo
from cannzoo.data import write_table


def _case(name: str) -> tuple[cannzoo.Experiment, np.ndarray | None]:
    return published_points() if name == "rubber" else (cannzoo.load_data("skin"), None)


def _recipe(name: str) -> dict:
    import published_recipe

    from cannzoo.mechanics import deformation

    data, held = _case(name)
    stretches = np.concatenate([deformation(curve)[:, [0, 1], [0, 1]] for curve in data.curves])
    stresses = np.concatenate([np.stack([s.stress for s in curve.series], axis=1) for curve in data.curves])
    skin = {"epochs": 8000, "batch_size": 32, "fibres": True, "cauchy": True}
    settings = {"epochs": 4000, "batch_size": 4} if name == "rubber" else skin
    run = published_recipe.train(stretches, stresses, held, **settings)
    errors = run.model(stretches.astype("float32")).numpy()[:, : stresses.shape[1]] - stresses
    parts = np.split(errors, np.cumsum([len(curve) for curve in data.curves])[:-1])
    scores = [
        1 - float(np.mean(part[:, series.axis - 1] ** 2) / series.stress.var())
        for curve, part in zip(data.curves, parts, strict=True)
        for series in curve.series
    ]
    return {
        "seconds": run.seconds,
        "r2": scores,
        "ends": run.epoch_ends.tolist(),
        "losses": run.losses.tolist(),
    }


def _ours(name: str) -> dict:
    fit, (data, held) = cannzoo.fit, _case(name)
    points, seconds, results = data if held is None else training_part(data, held), [], []
    for seed in (0, 1, 2, 3):
        start = time.perf_counter()
        symmetry = None if name == "rubber" else "transverse"
        results.append(fit(points, "cann", symmetry=symmetry, prior="none", seed=seed))
        seconds.append(time.perf_counter() - start)
    first = results[0]
    squares = sum(score.rmse**2 * score.points for score in first.scores.values())
    return {
        "first": seconds[0],
        "again": float(np.median(seconds[1:])),
        "r2": list(cannzoo.predict(first.model, data).r2.values()),
        "loss": squares / sum(score.points for score in first.scores.values()),
        "weighted loss": first.losses[-1],
    }


def _default(name: str) -> dict:
    """The default fit in a process that has already made one, of other data."""
    cannzoo.fit("kawabata")
    data, start = cannzoo.load_data(name), time.perf_counter()
    cannzoo.fit(data)
    return {"seconds": time.perf_counter() - start}


def _adam(target: str) -> dict:
    """Our own network and loss under full-batch, XLA-compiled Adam, for at most a minute."""
    import keras
    import tensorflow as tf

    model = cannzoo.models.CANN()
    arrays = model.arrays(training_part(*published_points()))
    model.adapt(*arrays[:2])
    model.compile(keras.optimizers.Adam(1e-2), jit_compile=True, steps_per_execution=1000)
    start, best = time.perf_counter(), np.inf
    while best > float(target) and time.perf_counter() - start < 60:
        history = model.fit(tf.data.Dataset.from_tensors(arrays).repeat(), steps_per_epoch=10_000, verbose=0)
        best = min(best, history.history["loss"][-1])
    return {"seconds": time.perf_counter() - start, "loss": best}


def _states(count: str) -> dict:
    """Carroll's law under random pressure and 2 % noise, made batch by batch."""
    import tensorflow as tf

    def batch(seed: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(seed)
        F = np.eye(3) + 0.25 * rng.uniform(-1, 1, (50_000, 3, 3))
        cofactor = np.cross(F[:, [1, 2, 0]], F[:, [2, 0, 1]])
        shrink = np.sum(F[:, :1] * cofactor[:, :1], axis=2, keepdims=True) ** (-1 / 3)
        F, G = F * shrink, cofactor * shrink**2
        I1, I2 = (np.sum(A * A, axis=(1, 2), keepdims=True) for A in (F, G))
        P = (0.3 + 0.004 * I1**3) * F - 0.1 / np.sqrt(I2) * G @ G.mT @ G
        return F, P + rng.normal(size=I1.shape) * G + noise * 0.2 * rng.normal(size=F.shape)

    spec = (tf.TensorSpec((None, 3, 3), tf.float64),) * 2
    pairs = tf.data.Dataset.from_generator(
        lambda: (batch(seed, 0.02) for seed in range(1, 1 + int(count) // 50_000)), output_signature=spec
    )
    fit, start = cannzoo.fit, time.perf_counter()
    model = fit(pairs, "cann", unit="MPa").model
    seconds = time.perf_counter() - start
    from cannzoo.mechanics import deviatoric_stress

    F, P = batch(0, 0.0)
    error = np.linalg.norm(deviatoric_stress(F, model.stress(F) - P)) / np.linalg.norm(
        deviatoric_stress(F, P)
    )
    return {"seconds": seconds, "error": float(error)}


WORKERS = {"recipe": _recipe, "ours": _ours, "default": _default, "adam": _adam, "states": _states}


def _work(*arguments: object) -> dict:
    _, memory, output = timed(__file__, "--work", *map(str, arguments))
    return json.loads(output) | {"memory": memory}


def _compared(name: str) -> tuple[dict, dict, list[list[str]]]:
    recipe = _work("recipe", name)
    ours = sorted((_work("ours", name) for _ in range(3)), key=lambda run: run["first"])[1]
    rows = [["Published recipe", f"{recipe['seconds']:.0f} s", "1", f"{np.mean(recipe['r2']):.5f}"]]
    for label, key in (("`cann`, first fit, with compilation", "first"), ("`cann`, refit", "again")):
        rows.append(
            [
                label,
                f"{ours[key]:.3g} s",
                f"{recipe['seconds'] / ours[key]:,.0f}",
                f"{np.mean(ours['r2']):.5f}",
            ]
        )
    return recipe, ours, rows


def default(_: Path) -> None:
    def command(name: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            return timed("-m", "cannzoo", "fit", name, "--out", f"{folder}/model")[0]

    jobs = {"`import tensorflow, keras`": lambda: timed("-c", "import tensorflow, keras")[0]}
    for name in ("treloar", "meunier", "brain-cortex", "skin"):
        jobs[f"`cannzoo fit {name}`"] = partial(command, name)
    for name in ("treloar", "meunier"):
        jobs[f"A second `cannzoo.fit`, of `{name}`"] = lambda name=name: _work("default", name)["seconds"]
    # The jobs take turns, so that a slow spell of the machine hits them all.
    medians = np.median([[job() for job in jobs.values()] for _ in range(5)], axis=0)
    rows = [[name, f"{s:.2f} s", f"{s / medians[0]:.2f}"] for name, s in zip(jobs, medians, strict=True)]
    show("The default, median of five runs", ["", "Time", "Imports"], rows)


def rubber(_: Path) -> None:
    recipe, ours, rows = _compared("rubber")
    with tempfile.TemporaryDirectory() as folder:
        points = Path(folder, "points.csv")
        write_table(training_part(*published_points()).table(), points)
        options = "--model", "cann", "--prior", "none", "--out", f"{folder}/model"
        seconds, memory, _ = timed("-m", "cannzoo", "fit", points, *options)
    label = f"Whole command, `cann`, on the same points; {memory:.2f} GB"
    rows.append([label, f"{seconds:.1f} s", f"{recipe['seconds'] / seconds:.1f}", ""])
    show("Treloar's rubber", ["", "Time", "Times faster", "Mean R²"], rows)
    reached = np.flatnonzero(np.array(recipe["losses"]) <= ours["loss"])
    when = f"after {recipe['ends'][reached[0]]:.0f} s" if len(reached) else "never"
    print(
        f"\nThe recipe reaches our loss {ours['loss']:.2g} {when}; its best is {min(recipe['losses']):.2g}."
    )
    adam = _work("adam", ours["weighted loss"])
    print(
        f"Adam on our net: {adam['loss']:.2g} in {adam['seconds']:.0f} s; ours {ours['weighted loss']:.2g}."
    )
    print(f"`cannzoo --help`: {min(timed('-m', 'cannzoo', '--help')[0] for _ in range(3)):.2f} s.")


def skin(_: Path) -> None:
    show("Skin", ["", "Time", "Times faster", "Mean R²"], _compared("skin")[2])


def large(_: Path) -> None:
    rows = []
    for count in (100_000, 1_000_000, 10_000_000):
        run = _work("states", count)
        rows.append(
            [f"{count:,}", f"{run['seconds']:.1f} s", f"{run['memory']:.2f} GB", f"{run['error']:.3%}"]
        )
    show("General states, `cann`", ["States", "Time", "Peak memory", "Error on unseen states"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        print(json.dumps(WORKERS[sys.argv[2]](*sys.argv[3:])))
    else:
        run_parts({"default": default, "rubber": rubber, "skin": skin, "large": large}, __doc__)
