"""Ask an LLM anew for the designs that the benchmark replays, and keep its replies in place of the old ones.

    python scripts/ask_for_designs.py [CASE ...] [--llm MODEL] [--base-url URL]

By default the prompts go through relay mode. A job that is already under --out is resumed.
"""

import argparse
from pathlib import Path

from benchmarks.papers.designs import CASES, REPLIES

import cannzoo
from cannzoo.design.log import Log


def keep(log: Log, path: Path) -> None:
    """Keep the replies alone: prompts hold measurements, and a replay finds the scores again."""
    attempts = [attempt.model_copy(update={"prompt": "", "verdict": None}) for attempt in log.attempts]
    log.model_copy(update={"attempts": attempts, "baseline": None}).write(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--llm", default="relay", help="relay, or a model's name")
    parser.add_argument("--base-url")
    parser.add_argument("--out", type=Path, default=Path("results/design"))
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"no case is called {', '.join(unknown)}. There are: {', '.join(CASES)}.")
    for name in arguments.cases:
        case = CASES[name]
        result = cannzoo.design(
            case.dataset,
            arguments.llm,
            base_url=arguments.base_url,
            write="code",
            symmetry=case.symmetry,
            allow_unstable=case.allow_unstable,
            select=case.select,
            runs=case.runs,
            rounds=case.rounds,
            out=arguments.out / name,
        )
        keep(result.log, REPLIES / f"{name}.json")
        print(result.summary())


if __name__ == "__main__":
    main()
