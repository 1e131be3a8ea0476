"""What the timings were taken on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path


def description() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    return (
        f"The machine has {len(os.sched_getaffinity(0))} cores ({processor[1]}), Python "
        f"{platform.python_version()}, TensorFlow {version('tensorflow')} and Keras {version('keras')}."
    )
