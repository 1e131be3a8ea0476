"""The two example parts in a real CalculiX: what lets them converge, and what a lower bulk modulus costs."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import cannzoo
from benchmarks.common import ROOT, percent, table
from cannzoo.export import Export, export

sys.path.append(str(ROOT / "examples"))
import calculix_bonded_disc
from calculix_job import Run, run
from calculix_o_ring import ORing

os.environ["OMP_NUM_THREADS"] = "1"
Deck = Callable[[Export], list[str]]


def o_ring() -> str:
    """The O-ring with one thing changed at a time, and with a lower bulk modulus where it stops."""
    changes = {
        "Half as many cells each way": ORing(cells=2),
        "1.5 times as many cells each way": ORing(cells=6),
        "Friction of 0.3": ORing(friction=0.3),
        "Increments of up to 10 %": ORing(largest_increment=0.1),
        "Surface-to-surface contact": ORing(contact="SURFACE TO SURFACE"),
        "Full integration, CAX8": ORing(element="CAX8"),
    }

    def cells(deck: Deck, to: str = "calculix") -> list[str]:
        default = _solved(deck, to)
        return [_described(default), "" if default.finished else _described(_solved(deck, to, 1000))]

    rows = [["As in the example", *cells(ORing().deck)], ["As a card", *cells(ORing().deck, "card")]]
    rows += [[change, *cells(ring.deck)] for change, ring in changes.items()]
    return table(["O-ring", "Default K", "K = 1,000 μ, where that stops"], rows)


def lower_bulk_modulus() -> str:
    """The change of each part's force."""
    multiples, rows = (1000, 100), []
    for part, deck in {"O-ring": ORing().deck, "Bonded disc": calculix_bonded_disc.deck}.items():
        default, *lower = (_solved(deck, multiple=multiple) for multiple in (None, *multiples))
        rows.append([part, _described(default), *(_described(one, against=default) for one in lower)])
    return table(["Part", "Default K", *(f"K = {multiple:,} μ" for multiple in multiples)], rows)


def _solved(deck: Deck, to: str = "calculix", multiple: float | None = None) -> Run:
    """A part of `treloar`, with a bulk modulus of `multiple` initial shear moduli or the default."""
    model = cannzoo.load("treloar")
    bulk = multiple * model.initial_shear_modulus() if multiple else None
    with tempfile.TemporaryDirectory() as work:
        written = export(model, to, Path(work, "out"), bulk_modulus=bulk, self_check=False)
        return run(written, deck(written))


def _described(solved: Run, against: Run | None = None) -> str:
    if not solved.finished:
        return f"stops at {percent(solved.shares.max(initial=0))} of the step"
    force = f"{solved.forces[-1]:,.1f} N"
    if against and against.finished:
        force = f"{100 * (solved.forces[-1] / against.forces[-1] - 1):+.1f} %"
    return f"{force}, {solved.iterations} iterations"
