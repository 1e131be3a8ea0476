"""The one-element tests of an export, and what a solver must find in them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cannzoo.export.equilibrium import Balance, confirmed, equilibrate, followed
from cannzoo.export.material import Material

INCREMENTS = 20
_SHARES = np.arange(1, INCREMENTS + 1) / INCREMENTS
_COMPONENTS = {"11": (0, 0), "22": (1, 1), "33": (2, 2), "12": (0, 1)}
# A hold lasts this many times as long as the loading before it.
_HOLD = 3


class Stage(NamedTuple):
    """One step of a deck: in the time `duration`, the loaded face goes to the displacement `travel`."""

    duration: float
    travel: float

    @property
    def increment(self) -> float:
        return float(f"{self.duration / INCREMENTS:.9g}")


@dataclass(frozen=True)
class ElementTest:
    """A unit cube whose F₁₂, if `shear`, or else F₁₁, goes to `end`. The other faces stay parallel.

    That takes the time `duration`. A test that `returns` is then held, and brought back as fast as it came.
    """

    name: str
    shear: bool
    end: float
    duration: float = 1.0
    returns: bool = False

    @property
    def travel(self) -> float:
        """How far the loaded face moves along axis 1."""
        return self.end if self.shear else self.end - 1

    @property
    def description(self) -> str:
        sense = "tension" if self.travel > 0 else "compression"
        mode = "simple shear, F12" if self.shear else f"uniaxial {sense}, F11"
        return f"{mode} up to {self.end:g}" + (", held, and brought back" if self.returns else "")

    @property
    def stages(self) -> list[Stage]:
        loading, hold = Stage(self.duration, self.travel), float(f"{_HOLD * self.duration:.9g}")
        return [loading, Stage(hold, self.travel), Stage(self.duration, 0.0)] if self.returns else [loading]

    @property
    def times(self) -> np.ndarray:
        """The time [n] after each increment."""
        return _increments(np.cumsum([stage.duration for stage in self.stages]))

    @property
    def amounts(self) -> np.ndarray:
        """The imposed component of F [n] after each increment."""
        return (0 if self.shear else 1) + _increments(np.array([stage.travel for stage in self.stages]))

    @property
    def free(self) -> list[bool]:
        """For each axis, whether it carries no stress."""
        return [False, not self.shear, True]

    def states(self, compressible: bool = False) -> np.ndarray:
        """F [n, 3, 3] after each increment: at constant volume, or if `compressible` at constant width."""
        F = np.tile(np.eye(3), (len(self.amounts), 1, 1))
        F[:, 0, 1 if self.shear else 0] = self.amounts
        if not compressible:
            F[:, self.free, self.free] = F[:, 0, :1] ** -0.5
        return F


def element_tests(material: Material) -> list[ElementTest]:
    """Tension and shear to most of the measured strain, up to a stretch of 2 and a shear of 1.

    A foam is also pressed, by up to a half. A material with a history is also loaded, held and unloaded: a
    foam in compression, and any other in tension.
    """
    stretch, duration = 1 + float(f"{min(material.reach**0.8, 2) - 1:.2g}"), material.time_scale
    if material.compressible:
        stretch = max(stretch, 1.1)
    tests = [
        ElementTest("uniaxial", False, stretch, duration),
        ElementTest("shear", True, float(f"{min(stretch - 1 / stretch, 1):.2g}"), duration),
    ]
    if material.compressible:
        stretch = round(min(max(material.least_stretch, 0.5), 0.9), 2)
        tests.append(ElementTest("compression", False, stretch, duration))
    if material.original.state_size:
        tests.append(ElementTest("history", False, stretch, duration, returns=True))
    return tests


def expected_csv(material: Material) -> str:
    """The state of each test after each increment that has a balance."""
    tests = element_tests(material)
    return table_of(material, tests, _solved(material, tests))


def table_of(material: Material, tests: list[ElementTest], balance: Balance) -> str:
    """The text of `expected.csv`, given the `balance` after each increment of each test."""
    rows = [test for test in tests for _ in test.times]
    force = np.where([row.shear for row in rows], balance.P[:, 0, 1], balance.P[:, 0, 0])
    stresses = {"force": force} | _components("S", balance.cauchy)
    if material.elastic.feature_set.tensor:
        left, _, right = np.linalg.svd(balance.F)
        rotation = left @ right
        stresses |= _components("corotated_S", rotation.mT @ balance.cauchy @ rotation)
    # What is left on a free face is rounding. Nothing is dropped that counts among a test's nine digits.
    peaks = pd.Series(np.abs(force)).groupby([row.name for row in rows]).transform("max").to_numpy()
    noise = np.minimum(1e-12 * material.bulk, 1e-9 * peaks)
    stresses = {name: np.where(np.abs(values) < noise, 0.0, values) for name, values in stresses.items()}
    labels = {"deck": np.array([row.name for row in rows]), "time": np.concatenate([t.times for t in tests])}
    table = pd.DataFrame(labels | _components("F", balance.F) | stresses)
    return table[balance.converged].to_csv(index=False, float_format="%.9g", lineterminator="\n")


def _solved(material: Material, tests: list[ElementTest]) -> Balance:
    states = [test.states(material.compressible) for test in tests]
    free = np.array([test.free for test in tests for _ in test.times])
    if not material.state_size:
        found = equilibrate(material, np.concatenate(states), free)
        return confirmed(material, found, free, found.state, np.zeros(len(free)))
    paths = [followed(material, F, np.array(t.free), t.times) for F, t in zip(states, tests, strict=True)]
    old = np.concatenate([np.pad(path.state[:-1], ((1, 0), (0, 0))) for path in paths])
    dt = np.concatenate([np.diff(test.times, prepend=0) for test in tests])
    return confirmed(material, Balance.joined(paths), free, old, dt)


def _increments(ends: np.ndarray) -> np.ndarray:
    """From zero through the `ends` of the stages, in even steps."""
    starts = np.append(0, ends[:-1])
    return (starts[:, None] + (ends - starts)[:, None] * _SHARES).ravel()


def _components(symbol: str, tensors: np.ndarray) -> dict[str, np.ndarray]:
    return {symbol + name: tensors[:, i, j] for name, (i, j) in _COMPONENTS.items()}
