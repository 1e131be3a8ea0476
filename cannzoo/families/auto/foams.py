"""The choice for a foam: the network, unless a hyperfoam explains the data as well."""

from dataclasses import replace
from functools import partial

import numpy as np

from cannzoo.checks import Audit, ModeRange, is_stable
from cannzoo.families.auto.contest import STIFFENS, Entry, instability
from cannzoo.families.energy import NamedFamily
from cannzoo.families.foams import network_fits
from cannzoo.training.foams.expectations import FoamExpectations, Reach
from cannzoo.training.foams.hyperfoam import EXACT
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.trained import Trained

# A law may err by this many times the network's error.
_AS_WELL = 1.3
# In tension that was not measured, it must keep this share of the linear stress.
_SOFTER = 0.25
# A further term is tried only while the law errs by less than this many times what is asked of it.
_WITHIN_REACH = 1.5
# A law that is unstable past the data must have at most this share of the network's error, or of its weights.
_CLEARLY_BETTER, _FAR_FEWER = 0.8, 0.5


def ranked(flexible: NamedFamily | None, laws: list[NamedFamily], rows: Rows, job: Job) -> list[Entry]:
    """The entries, best first. The `laws` come by their size, and the smallest that will do wins."""
    entries = [Entry(family, partial(family.trained, job=job)) for family in laws]
    if flexible is None:
        for entry in entries:
            entry.fit(rows)
            if entry.trained:
                entry.fault, entry.score = instability(entry.trained), _criterion(entry.trained)
        return sorted(entries, key=lambda entry: entry.score)
    close = flexible.trained(rows, job)
    reference = Entry(flexible, partial(flexible.trained, job=job), close)
    asked = max(_AS_WELL * _misfit(close), EXACT)
    tried: list[Entry] = []
    for entry in entries:
        entry.fit(rows)
        tried.append(entry)
        if not entry.trained:
            break
        entry.fault = _short_of(entry.trained, asked, network_fits(rows, job)[0].expected)
        entry.fault = entry.fault or _instability(entry.trained, close)
        if not entry.fault:
            return [entry, reference, *tried[:-1]]
        if len(tried) > 1 and _misfit(entry.trained) > _WITHIN_REACH * asked:
            break
    return [reference, *tried]


def with_stable_range(law: Trained, audit: Audit) -> Trained:
    """A law that passed its `audit`, with a note if it loses its stability near the data."""
    if _is_stable_past_the_data(law):
        return law
    note = "The law is stable in the checked range, but not everywhere at twice its strains."
    if limits := "; ".join(filter(None, map(_unstable_ends, audit.modes))):
        note += f" It is unstable in {limits}."
    return replace(law, notes=[*law.notes, note])


def _unstable_ends(mode: ModeRange) -> str:
    """As in "planar below 0.37 and above 2.7"; empty if all that was scanned is stable."""
    ends = zip(("below", "above"), mode.stable or mode.scanned, mode.scanned, strict=True)
    found = [f"{side} {end:.3g}" for side, end, scanned in ends if end != scanned]
    return f"{mode.name} {' and '.join(found)}" if found else ""


def _is_stable_past_the_data(law: Trained) -> bool:
    return is_stable(law.model, law.rows.checked_range(law.model).scaled(2))


def _instability(law: Trained, network: Trained) -> str:
    """Why a law that fits as well as the network, which is stable further out, still loses to it."""
    if fault := instability(law):
        return fault
    if _misfit(law) <= _CLEARLY_BETTER * _misfit(network) or law.freedom <= _FAR_FEWER * network.freedom:
        return ""
    return "" if _is_stable_past_the_data(law) else "unstable past the data"


def _misfit(trained: Trained) -> float:
    """The relative error of the stresses and the measured lateral stretches together."""
    return float(np.linalg.norm(trained.measured[1])) * trained.rows.error(0 * trained.rows.stress)


def _criterion(trained: Trained) -> float:
    """A further parameter must lower the error by 3 %."""
    return float(np.log(max(_misfit(trained), EXACT)) + 0.03 * trained.freedom)


def _short_of(law: Trained, asked: float, expected: FoamExpectations) -> str:
    """Why this law may not take the network's place; empty if it may."""
    rows = law.rows
    if rows.distinct < 2 * law.freedom:
        return "has too many parameters"
    if _misfit(law) <= EXACT:
        return ""
    stress = law.model.predict_stress(expected.loads)
    if not (stress / expected.ceiling <= 1).all():
        return STIFFENS
    if not _misfit(law) <= asked:
        return "fits less well"
    if not Reach.of(rows).tension and (stress / expected.stress)[expected.stress > 0].min() < _SOFTER:
        return "gives way in tension"
    return ""
