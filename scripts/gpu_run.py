"""Run the programs of gpu_export.py on this machine's CPU and GPU, through JAX's XLA.

    python scripts/gpu_run.py FOLDER

Times are medians of 5 runs with the inputs on the device. A difference is from TensorFlow's result on the
CPU, relative to that result's largest entry.
"""

import statistics
import sys
import time
from pathlib import Path

import jax
import numpy as np
from benchmarks.common import table
from jax.extend import backend

jax.config.update("jax_enable_x64", True)


def measure(path: Path, platform: str) -> list[str]:
    """The title, the time to compile, the time to run, and the difference of each result."""
    stored, device = np.load(path), jax.devices(platform)[0]
    arguments = [jax.device_put(stored[name], device) for name in stored if name.startswith("arr_")]
    program, start = stored["program"].item().decode(), time.perf_counter()
    options = backend.get_compile_options(num_replicas=1, num_partitions=1)
    compiled = device.client.compile_and_load(program, [device], options)
    compiling, times = time.perf_counter() - start, []
    for _ in range(6):
        start = time.perf_counter()
        results = jax.block_until_ready(compiled.execute(arguments))
        times.append(time.perf_counter() - start)
    differences = []
    for name, result in zip((name for name in stored if name.startswith("result_")), results, strict=True):
        expected = stored[name]
        gap = np.abs(np.atleast_1d(result)[: len(expected)] - expected).max() / np.abs(expected).max()
        differences.append(f"{name.removeprefix('result_')} {gap:.0e}")
    running = 1000 * statistics.median(times[1:])
    return [str(stored["title"]), f"{compiling:.1f}", f"{running:.3g}", ", ".join(differences)]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for platform in dict.fromkeys(["cpu", jax.default_backend()]):
        rows = [measure(path, platform) for path in sorted(Path(sys.argv[1]).glob("*.npz"))]
        title = f"{jax.devices(platform)[0].device_kind}, JAX {jax.__version__}"
        print(title, table(["Step", "Compiling [s]", "Running [ms]", "Difference"], rows), sep="\n\n")
