"""The rubber points that the CANN paper trains and validates on."""

import numpy as np
from scipy.io import loadmat

import cannzoo
from cannzoo.data import fetch

MODES = {"ut": "uniaxial", "bt": "equibiaxial", "ps": "planar"}


def published_points(name: str = "Treloar") -> tuple[cannzoo.Experiment, np.ndarray]:
    """The 45 points of the CANN paper, and which 9 of them it validates on."""
    stored = loadmat(fetch(f"rubber/{name}_result.mat"))
    curves = [
        cannzoo.Curve(mode, mode, *(stored[f"train_{key}_{part}"].ravel() for part in ("lam", "P11")))
        for key, mode in MODES.items()
    ]
    held = loadmat(fetch(f"rubber/{name}_trainingValidation.mat"))["val_indices"].ravel()
    return cannzoo.Experiment(tuple(curves), "MPa", name), np.isin(np.arange(45), held)


def training_part(data: cannzoo.Experiment, held: np.ndarray) -> cannzoo.Experiment:
    return data.with_curves(c.select(kept) for c, kept in zip(data.curves, np.split(~held, 3), strict=True))
