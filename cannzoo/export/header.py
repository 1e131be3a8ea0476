"""The lines that head every file of an export: units, what was measured, and how good the fit is."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping
from statistics import fmean

from cannzoo.checks import TestedRange
from cannzoo.checks.audit import Interval, span
from cannzoo.export.compressibility import Accuracy
from cannzoo.export.material import Material
from cannzoo.export.options import density_text
from cannzoo.folder import Card, Score
from cannzoo.folder.band import population_of
from cannzoo.models import Inelastic
from cannzoo.text import not_modelled
from cannzoo.version import __version__

# The R² under which a fit, or one of its curves, is poor.
POOR_R2 = 0.96
_CURVES_NAMED = 3


def header(material: Material, verdict: str, accuracy: Accuracy | None) -> list[str]:
    """Short lines that are harmless in any kind of comment."""
    model, unit, checked = material.original, material.unit, material.checked
    card = Card.parse(model.card)
    population = population_of(card.band)
    facts = {
        "Name": material.name or "",
        "Model": f"{card.family or type(material.elastic.psi).__name__}, {model.symmetry}",
        "Member": card.member or (f"the mean of {population.specimens} specimens" if population else ""),
        "Written by": f"cannzoo {__version__}",
        "Data": ". ".join(filter(None, (card.data.source, card.data.credit))),
        "Fit of the mean" if card.member else "Fit": _quality(card.scores),
        "Runner-up": card.reason if card.runner_up else "",
        "Parameters": ", ".join(f"{name} = {value:.6g}" for name, value in material.parameters.items()),
        "Fibres": _fibres(material),
        "Unit of stress": unit or "(the unit of the data)",
        "Density": density_text(material.density, unit) if material.density else "",
        "History": _history(material.model) if isinstance(material.model, Inelastic) else "",
        "Initial shear modulus": f"{material.shear:.6g} {unit}",
        "Volumetric energy": _volumetric(material),
        "Change of volume": f"moves the model's curves by up to {100 * accuracy.loss:.2f} %"
        if accuracy
        else "",
        "Measured": _measured(checked, card) if checked else "not known",
        "Checked range": (_spans(checked.modes) or "see the model's card") if checked else "not known",
        "Assumption": card.scope,
        "Checks": verdict,
        "Limits": not_modelled(
            model.compressible, model.history_kind if isinstance(model, Inelastic) else "none"
        ),
        **material.facts,
    }
    lines = (f"{name}: {_plain(text)}" for name, text in facts.items() if text)
    return [part for line in lines for part in textwrap.wrap(line, 68, subsequent_indent="  ")]


def _history(model: Inelastic) -> str:
    effects = [] if model.softening is None else ["Mullins softening"]
    if model.viscosity is not None:
        effects.append("viscous branches, with time in s. Moduli at rest are instantaneous")
    return " and ".join(effects)


def _volumetric(material: Material) -> str:
    bulk = f"K = {material.bulk:.6g} {material.unit}"
    if material.compressible:
        return f"part of the model, with {bulk} and a Poisson's ratio of {material.poisson:.3f} at rest"
    if material.incompressible:
        return "none, since the material is exactly incompressible"
    measured = ", as measured" if material.bulk == material.measured_bulk else ""
    return f"{material.volumetric.formula}, with {bulk}{measured}"


def _quality(scores: Mapping[str, Score]) -> str:
    r2 = {name: score.own_r2 for name, score in scores.items() if score.own_r2 is not None}
    if not r2:
        return ""
    mean = fmean(r2.values())
    text = f"POOR, with a mean R^2 of {mean:.4g}" if mean < POOR_R2 else f"mean R^2 {mean:.6g}"
    poor = sorted((name for name in r2 if r2[name] < POOR_R2), key=r2.__getitem__)
    if poor and len(r2) > 1:
        named = "; ".join(f"'{name[:60]}' ({r2[name]:.3g})" for name in poor[:_CURVES_NAMED])
        text += f". POOR on {len(poor)} of {len(r2)} curves, worst on {named}"
    return text


def _fibres(material: Material) -> str:
    fibres, theta = material.model.fibres, material.parameters.get("theta")
    if not fibres:
        return ""
    if theta is None and material.model.symmetry == "orthotropic":
        return f"symmetric about an axis at {fibres.degrees:.4g} degrees from axis 1 towards axis 2"
    if theta is None:
        return f"at {fibres.degrees:.4g} degrees from axis 1 towards axis 2"
    first, second = fibres.degrees + theta, fibres.degrees - theta
    return f"two families, at {first:+.4g} and {second:+.4g} degrees from axis 1 towards axis 2"


def _measured(checked: TestedRange, card: Card) -> str:
    unnamed = "the model's card names no load modes" if card.scores else "nothing"
    return _spans(checked.measured) or unnamed


def _spans(modes: Mapping[str, Interval]) -> str:
    return "; ".join(
        f"{name} {span((low, high))}" for name, (low, high) in modes.items() if high - low > 1e-3
    )


def _plain(text: str) -> str:
    """ASCII on one line, without what ends or continues a comment, or starts a directive."""
    text = text[:600].replace("–", "-").replace("λ", "lambda").replace("√", "sqrt ").replace("°", " degrees")
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9 .,:;()+=/^%_'-]", "_", " ".join(letters.split()))
