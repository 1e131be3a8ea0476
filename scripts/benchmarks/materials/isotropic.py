"""Seeded synthetic materials: the laws that the prior learns from, and others that only test it.

A law draws its parameters from `rng`, given the largest I1 − 3 of its tests, and returns an energy of
x = I1 − 3, y = I2 − 3 and the stretches s [3, n]. They are written apart from the package.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cannzoo.data import Curve, Experiment
from cannzoo.layers.ckan_basis import mode_strains

Energy = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
Law = Callable[[Generator, float], Energy]
LATERAL = {"uniaxial": -0.5, "planar": 0.0, "equibiaxial": 1.0}


def decades(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def power(s: np.ndarray, alpha: float) -> np.ndarray:
    """An Ogden term of unit shear modulus."""
    return 2 / alpha**2 * (s**alpha - 1).sum(0)


def gent(x: np.ndarray, limit: float) -> np.ndarray:
    return -limit / 2 * np.log(1 - x / limit)


def uniaxial_strain(reach: float) -> float:
    return float(mode_strains(3 + reach)[0, 0])


def chain_limit(rng: Generator, reach: float) -> float:
    """The I1 − 3 at which a rubber locks: its own, unless the test goes nearly that far."""
    return max(decades(rng, 8, 300), reach * decades(rng, 1.25, 4))


def extended_tube(rng: Generator, reach: float) -> Energy:
    d, tube, beta = 0.7 / chain_limit(rng, reach), decades(rng, 0.1, 1.5), rng.uniform(0.2, 1)
    return lambda x, y, s: ((1 - d) * x / (1 - d * x) + np.log(1 - d * x)) / 2 + tube * power(s, -beta)


def gent_gent(rng: Generator, reach: float) -> Energy:
    limit, second = chain_limit(rng, reach), decades(rng, 0.05, 1)
    return lambda x, y, s: gent(x, limit) + 1.5 * second * np.log(1 + y / 3)


def ogden_rubber(rng: Generator, reach: float) -> Energy:
    soft, stiff = rng.uniform(1.2, 2), rng.uniform(3.5, 6)
    locking = (3 + chain_limit(rng, reach)) ** (1 - stiff / 2) * stiff
    second = decades(rng, 0.01, 0.1) / (1 + reach / 20)
    return lambda x, y, s: power(s, soft) + locking * power(s, stiff) + second * power(s, -2)


def filled_rubber(rng: Generator, reach: float) -> Energy:
    """Filler makes the modulus fall over the first few percent."""
    limit, filler, onset = chain_limit(rng, reach), decades(rng, 0.2, 3), decades(rng, 0.002, 0.1)
    exponent, tube = rng.uniform(0.55, 0.8), decades(rng, 0.03, 0.4)
    return lambda x, y, s: (
        gent(x, limit) + filler * onset / (2 * exponent) * (1 + x / onset) ** exponent + tube * power(s, -1)
    )


def full_network(rng: Generator, reach: float) -> Energy:
    """Chains in all directions lock between those along the axes and those along the diagonals."""
    limit, axial, tube = chain_limit(rng, reach), rng.uniform(0.2, 0.8), decades(rng, 0.03, 0.6)
    return lambda x, y, s: (
        (1 - axial) * gent(x, limit) + axial * gent(s**2 - 1, limit + 2).sum(0) + tube * power(s, -1)
    )


def gel(rng: Generator, reach: float) -> Energy:
    limit, second = chain_limit(rng, reach), decades(rng, 0.005, 0.25) / (1 + reach / 5)
    return lambda x, y, s: gent(x, limit) + second * y / 2


def demiray(rng: Generator, reach: float) -> Energy:
    b, matrix = decades(rng, 0.7, 8) / reach, decades(rng, 0.02, 2)
    return lambda x, y, s: np.expm1(b * x) / (2 * b) + matrix * x / 2


def recruited(rng: Generator, reach: float) -> Energy:
    """A toe that ends in a straight line, as when all fibres have been pulled taut."""
    heel, stiffness = rng.uniform(0.2, 0.8) * reach, decades(rng, 5, 100)
    width = heel * rng.uniform(0.2, 0.4)
    return lambda x, y, s: x / 2 + stiffness * width * np.log(1 + np.exp((x - heel) / width)) / 2


def ogden_tension(rng: Generator, reach: float) -> Energy:
    alpha, matrix = 2 + decades(rng, 1.5, 8) / uniaxial_strain(reach), decades(rng, 0.02, 1)
    return lambda x, y, s: power(s, alpha) + matrix * x / 2


def ogden_compression(rng: Generator, reach: float) -> Energy:
    strain = uniaxial_strain(reach)
    negative, positive = -1 - decades(rng, 0.3, 3) / strain, 1 + decades(rng, 0.3, 3) / strain
    share = decades(rng, 0.05, 2)
    return lambda x, y, s: power(s, negative) + share * power(s, positive)


def yielding(rng: Generator, reach: float) -> Energy:
    onset, exponent = reach * decades(rng, 0.02, 1), rng.uniform(0.55, 0.9)
    alpha, share = rng.uniform(-2, 2) / uniaxial_strain(reach), decades(rng, 0.1, 2)
    return lambda x, y, s: onset / (2 * exponent) * (1 + x / onset) ** exponent + share * power(s, alpha)


def carroll(rng: Generator, reach: float) -> Energy:
    b, c = 1 / (2 * (3 + chain_limit(rng, reach)) ** 3), rng.uniform(0.1, 0.6)
    return lambda x, y, s: x / 2 + b * (x + 3) ** 4 + c * np.sqrt(y + 3)


def lopez_pamies(rng: Generator, reach: float) -> Energy:
    a, b, limit = rng.uniform(0.6, 1), rng.uniform(2, 4), 3 + chain_limit(rng, reach)
    return lambda x, y, s: 1.5 / a * (1 + x / 3) ** a + limit / b * ((x + 3) / limit) ** b


def van_der_waals(rng: Generator, reach: float) -> Energy:
    beta, a = rng.uniform(0, 0.1) / (1 + reach / 5), rng.uniform(0, 0.3)
    limit = 2 * chain_limit(rng, reach)

    def energy(x: np.ndarray, y: np.ndarray, s: np.ndarray) -> np.ndarray:
        mixed = (1 - beta) * x + beta * y
        eta = np.sqrt(mixed / limit)
        return -limit * (np.log(1 - eta) + eta) - 2 / 3 * a * (mixed / 2) ** 1.5 / (1 + reach / 20)

    return energy


def slip_link(rng: Generator, reach: float) -> Energy:
    """Ball, Doi, Edwards and Warner's sliding entanglements, on a network that locks."""
    links, eta, limit = decades(rng, 0.3, 3), rng.uniform(0.1, 0.4), chain_limit(rng, reach)
    return lambda x, y, s: (
        gent(x, limit) + links / 2 * ((1 + eta) * s**2 / (1 + eta * s**2) + np.log(1 + eta * s**2)).sum(0)
    )


def three_chain(rng: Generator, reach: float) -> Energy:
    limit = 3 + chain_limit(rng, reach)
    return lambda x, y, s: (s**2 / 6 - limit / 3 * np.log(1 - s**2 / limit)).sum(0)


def veronda_westmann(rng: Generator, reach: float) -> Energy:
    b = decades(rng, 1, 6) / reach
    return lambda x, y, s: np.expm1(b * x) / b - y / 4


def fung(rng: Generator, reach: float) -> Energy:
    """An exponential of the squared Green strain."""
    b = decades(rng, 1, 5) / np.expm1(2 * uniaxial_strain(reach)) ** 2
    return lambda x, y, s: np.expm1(b * ((s**2 - 1) ** 2).sum(0)) / b


def exponential_hencky(rng: Generator, reach: float) -> Energy:
    k = decades(rng, 0.5, 3) / uniaxial_strain(reach) ** 2
    return lambda x, y, s: np.expm1(k * (np.log(s) ** 2).sum(0)) / k


class Family(NamedTuple):
    """Laws, and the range of the largest engineering strain of their tension tests."""

    laws: tuple[Law, ...]
    strains: tuple[float, float]


TRAINING = {
    "rubber": Family((extended_tube, gent_gent, ogden_rubber, full_network, gel), (0.2, 9)),
    "filled rubber": Family((filled_rubber,), (0.2, 9)),
    "toe": Family((demiray, demiray, recruited), (0.08, 1.5)),
    "fibrous toe": Family((ogden_tension,), (0.08, 1.5)),
    "brain-like": Family((ogden_compression,), (0.05, 0.6)),
    "food-like": Family((yielding,), (0.05, 0.6)),
}
FRESH = {
    "rubber": Family((carroll, lopez_pamies, van_der_waals, slip_link, three_chain), (0.5, 6)),
    "tissue": Family((veronda_westmann, fung, exponential_hencky), (0.1, 0.8)),
}


def nominal_stress(energy: Energy, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Along axis 1, with axis 3 free, by a complex step."""
    first = first + 1e-30j
    s = np.array([first, second, 1 / (first * second)])
    return energy((s**2).sum(0) - 3, (s**-2.0).sum(0) - 3, s).imag / 1e-30


def draw(family: Family, number: int, rng: Generator, noise: float = 0.01) -> Experiment:
    """The three usual tests of one material, to about one I1, each stress off by `noise` of itself."""
    law, stretch = family.laws[number % len(family.laws)], 1 + decades(rng, *family.strains)
    reach = stretch**2 + 2 / stretch - 3
    energy, curves = law(rng, reach), []
    for (mode, exponent), end in zip(LATERAL.items(), mode_strains(3 + reach)[:, 0], strict=True):
        first = 1 + np.expm1(end) * np.linspace(0, 1, 21)[1:] ** 1.3
        stress = nominal_stress(energy, first, first**exponent) * rng.normal(1, noise, len(first))
        curves.append(Curve(mode, mode, first, stress))
    return Experiment(tuple(curves), "MPa", law.__name__)
