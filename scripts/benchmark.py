"""Measure every figure of docs/benchmarks.md, and write it into that page.

    python scripts/benchmark.py                       all of them
    python scripts/benchmark.py speed papers.gencann  the parts whose names start so
    python scripts/benchmark.py --print NAME ...      these parts, to the terminal alone

A part is a function under benchmarks/ that returns Markdown. The page names it in a comment, and holds its
result between that and `<!-- end -->`. The parts of `speed` run one at a time, on a machine that should be
otherwise idle, and the others two at a time.

It needs the extras `benchmark` and `llm`, a C and a Fortran compiler, bubblewrap, FEniCSx and the CalculiX of
build_calculix.sh.
"""

import argparse
import os
import pkgutil
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

from benchmarks.common import ROOT, in_new_process

PAGE = ROOT / "docs" / "benchmarks.md"
BLOCK = re.compile(r"<!-- (\w+(?:\.\w+)+) -->\n.*?<!-- end -->", re.DOTALL)


def parts_of_page() -> list[str]:
    return BLOCK.findall(PAGE.read_text(encoding="utf-8"))


def measure(name: str) -> tuple[str, float]:
    """A part's Markdown, and the seconds that it took."""
    start = time.perf_counter()
    return pkgutil.resolve_name(f"benchmarks.{name}")(), time.perf_counter() - start


def write(name: str, markdown: str) -> None:
    block = f"<!-- {name} -->\n\n{markdown}\n\n<!-- end -->"
    page = BLOCK.sub(lambda old: block if old[1] == name else old[0], PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(page, encoding="utf-8")


def run(names: list[str], at_once: int, only_print: bool) -> list[str]:
    """Run the parts, each in a process of its own, and return the names of those that failed."""
    failed = []
    with ThreadPoolExecutor(at_once) as pool:
        jobs = {pool.submit(in_new_process, measure, name): name for name in names}
        for job in as_completed(jobs):
            name = jobs[job]
            if error := job.exception():
                print(f"\n{name} failed: {error!r}{error.__cause__ or ''}", file=sys.stderr, flush=True)
                failed.append(name)
                continue
            markdown, seconds = job.result()
            print(f"\n{name}, {seconds:.0f} s\n\n{markdown}", flush=True)
            if not only_print:
                write(name, markdown)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--print", action="store_true")
    arguments = parser.parse_args()
    names = arguments.names
    if not arguments.print:
        known = parts_of_page()
        if unknown := [start for start in names if not any(name.startswith(start) for name in known)]:
            parser.error(f"no part starts with {', '.join(unknown)}. The page has: {', '.join(known)}.")
        names = [name for name in known if name.startswith(tuple(names) or "")]
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    timings = [name for name in names if name.startswith("speed.")]
    # The longest parts end the page, and should not start last.
    others = [name for name in reversed(names) if name not in timings]
    if failed := run(timings, 1, arguments.print) + run(others, 2, arguments.print):
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
