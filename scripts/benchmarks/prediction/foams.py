"""The default on eight measured foams, and on one synthetic compression curve."""

from collections import defaultdict

import numpy as np

import cannzoo
from benchmarks.common import digits, r2, table
from benchmarks.materials.foams import FOAMS
from benchmarks.prediction.scoring import SUMMARY, outcome, summary
from cannzoo import Curve, FitResult
from cannzoo.models import Hyperelastic

# The network's units, the weights of its fit and its bands were chosen with these in view.
TUNED_ON = ("foam-new-toe", "foam-new-mid", "foam-worn-heel", "racing-foam-leap")
MEASURED = (*TUNED_ON, "foam-new-heel", "foam-worn-toe", "foam-worn-mid", "racing-foam-turbo")


def lateral_error(result: FitResult) -> float:
    """The largest error of the lateral stretch. Where none was measured, it is taken to be 1."""
    errors = [
        result.model.deformation(curve)[:, 2, 2]
        - (1 if curve.lateral_stretch is None else curve.lateral_stretch)
        for curve in result.experiment.curves
        if curve.mode == "uniaxial"
    ]
    return float(np.abs(np.concatenate(errors)).max())


def chosen(result: FitResult) -> str:
    return f"`{result.family}`, {'stable' if result.stable else 'unstable'}"


def fitted() -> str:
    rows = []
    for name in MEASURED:
        result, law = cannzoo.fit(name), cannzoo.fit(name, "hyperfoam")
        label = f"`{name}` †" if name in TUNED_ON else f"`{name}`"
        rows.append(
            [
                label,
                chosen(result),
                digits(r2(result), 3),
                f"{lateral_error(result):.3f}",
                f"{min(r2(law)):.3f}",
            ]
        )
    header = ["", "Chosen", "R²: tension, compression, shear", "Worst lateral error", "`hyperfoam`: least R²"]
    return table(header, rows)


def left_out() -> str:
    outcomes = defaultdict(list)
    for data in map(cannzoo.load_data, MEASURED):
        curves = {curve.name: curve for curve in data.curves}
        tension, compression, shear = curves["tension"], curves["compression"], curves["shear"]
        near = compression.amount >= 0.6
        without_width = Curve("compression", "uniaxial", compression.amount, compression.stress)
        from_near, from_both, from_compression = (
            cannzoo.fit(data.with_curves(seen))
            for seen in ([compression.select(near), tension, shear], [compression, tension], [without_width])
        )
        for question, result, unseen in (
            ("Compression from 40 % to 60 %", from_near, compression.select(~near)),
            ("Shear, from tension and compression", from_both, shear),
            ("Shear, from compression alone", from_compression, shear),
            ("Tension, from compression alone", from_compression, tension),
        ):
            outcomes[question].append(outcome(result, [data.with_curves([unseen])]))
    return table(["Predicted", *SUMMARY], [[question, *summary(own)] for question, own in outcomes.items()])


def rises_in_every_mode(model: Hyperelastic) -> bool:
    ramps = [
        Curve("compression", "uniaxial", np.linspace(1, 0.1, 100)),
        Curve("tension", "uniaxial", np.linspace(1, 2, 100)),
        Curve("confined", "confined", np.linspace(1, 0.1, 100)),
        Curve("shear", "simple_shear", np.linspace(0, 1, 100)),
    ]
    return all((np.diff(np.abs(model.curve_stress(ramp))) > 0).all() for ramp in ramps)


def one_curve() -> str:
    rows, rng = [], np.random.default_rng(0)
    for name, foam in FOAMS.items():
        result = cannzoo.fit(foam.measure(rng), compressible=True)
        # Poisson's ratio is assumed to be 0, so the shear modulus is half of Young's.
        true_modulus = -foam.stress(np.array(0.99)) / 0.01 / 2
        rows.append(
            [
                name,
                chosen(result),
                digits(r2(result)),
                f"{result.model.initial_shear_modulus() / true_modulus:.2f}",
                "yes" if rises_in_every_mode(result.model) else "no",
            ]
        )
    return table(["", "Chosen", "R²", "Modulus over the curve's", "The stress rises in every mode"], rows)
