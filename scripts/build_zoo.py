"""Rebuild the pretrained models in models/, and the stresses that the tests pin.

    python scripts/build_zoo.py [NAME ...]

Each entry is what `cannzoo fit NAME` chooses with seed 0, and must pass the checks. Without names, it
builds all of those, and leaves the three strain-limiting laws as they are. Run build_docs.py afterwards.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import cannzoo
from cannzoo.data import datasets
from cannzoo.folder import Card, write_model
from cannzoo.models import Hyperelastic, Inelastic
from cannzoo.report.similar import profile

ROOT = Path(__file__).parents[1]
PINS = ROOT / "tests" / "zoo_pins.json"
F = np.array([[1.06, 0.03, 0.0], [0.01, 0.98, 0.02], [0.0, 0.0, 0.96]])
STRAINS = np.array([0.05, 0.5, 1.2])


def entries() -> dict[str, tuple[cannzoo.Experiment | str, str, str]]:
    """By name: the data, the family, and the material."""
    measured = {one.name: one.material for one in datasets() if one.name != "synthetic-rubber"}
    found: dict = {name: (name, "auto", material) for name, material in measured.items()}
    treloar = cannzoo.load_data("treloar")
    for curve in treloar.curves:
        found[f"treloar-sle-kan-{curve.mode}"] = treloar.with_curves([curve]), "sle-kan", measured["treloar"]
    return found


def first_response(model: Hyperelastic | Inelastic) -> np.ndarray:
    """P at F, which a material with a history reaches from rest in one second."""
    return model.update(F, dt=1.0)[0] if isinstance(model, Inelastic) else model.stress(F)


def build(name: str, data: cannzoo.Experiment | str, family: str, material: str) -> list[float]:
    result = cannzoo.fit(data, family, seed=0)
    if not result.checks.passed:
        sys.exit(f"{name}: {result.checks.verdict}")
    if family == "auto":
        stretches = np.linalg.svd(result.tested_range.samples(), compute_uv=False)
        reach = f"principal stretches {stretches.min():.2g} to {stretches.max():.3g}"
        pins, shape = first_response(result.model), Card(profile=profile(result))
    else:
        curve = result.data.curves[0]
        reach, pins = f"{curve.mode} stretch 1 to {curve.amount.max():.3g}", result.model.stress(STRAINS)
        shape = Card()
    with tempfile.TemporaryDirectory() as draft:
        card = result.typed_card().joined(Card(material=material, range=reach)).joined(shape)
        write_model(Path(draft), result.model, card)
        shutil.rmtree(ROOT / "models" / name, ignore_errors=True)
        shutil.copytree(draft, ROOT / "models" / name, copy_function=shutil.copyfile)
    (ROOT / "models" / name).chmod(0o755)
    return np.ravel(pins).tolist()


def main() -> None:
    known = entries()
    pins = json.loads(PINS.read_text()) if PINS.exists() else {"F": F.tolist(), "strain": STRAINS.tolist()}
    for name in sys.argv[1:] or [name for name, (_, family, _) in known.items() if family == "auto"]:
        print(f"Fitting {name}", file=sys.stderr)
        pins.setdefault("stress", {})[name] = build(name, *known[name])
        PINS.write_text(json.dumps(pins, indent=1) + "\n")


if __name__ == "__main__":
    main()
