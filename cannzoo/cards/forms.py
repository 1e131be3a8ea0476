"""What a solver offers: families of built-in laws, each of which can be fitted to a model."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cannzoo.cards.fibre_laws import DispersedFibres, Myocardium
from cannzoo.cards.foam_law import HillFoam
from cannzoo.cards.laws import RIVLIN_LAYERS, EightChain, Law, OgdenSeries, RivlinSeries, interleaved
from cannzoo.cards.projection import AnyLaw, project, search
from cannzoo.cards.states import Sample
from cannzoo.layers.functions import GROWTH
from cannzoo.layers.parameters import Extent
from cannzoo.models import Hyperelastic

# A series gets no further term once its root mean square error is this small.
CLOSE_ENOUGH = 0.002
# Solvers divide by an exponent.
_LEAST_EXPONENT = 0.05
_MOST_POISSON = 0.49
# Moduli of both signs gain from this many terms on. They cancel, the more the nearer their exponents are.
_LEAST_SIGNED_TERMS, _EXPONENT_GAPS = 4, (2.0, 5.0)
# Their sizes add up to at most so many shear moduli, since a solver's field may hold only five digits.
_MOST_CANCELLING = 30


class Form(ABC):
    @abstractmethod
    def holds(self, law: Law) -> bool:
        """Whether the law is of this form."""

    def fits(self, model: Hyperelastic, sample: Sample) -> Iterator[Law]:
        """Laws of this form that are near the model's `sample`; none for a model of another kind."""
        return iter(())


@dataclass(frozen=True)
class AsGiven(Form):
    """A law that is written only for a model that is one. A fitted one might lock just past the range."""

    kind: type[Law]

    def holds(self, law: Law) -> bool:
        return isinstance(law, self.kind)


@dataclass(frozen=True)
class Rivlin(Form):
    """Rivlin's series of these `kinds`."""

    kinds: tuple[str, ...] = tuple(RIVLIN_LAYERS)

    def holds(self, law: Law) -> bool:
        return isinstance(law, RivlinSeries) and law.kind in self.kinds

    def fits(self, model: Hyperelastic, sample: Sample) -> Iterator[Law]:
        if _is_rubber(model):
            # Constants of either sign fit closer, and are more often unstable.
            for kind, signed in itertools.product(self.kinds, (False, True)):
                yield project(RivlinSeries((), kind), sample, signed).law


@dataclass(frozen=True)
class Ogden(Form):
    """Ogden's series with up to so many `terms`. Positive moduli make it Drucker-stable at any strain."""

    terms: int

    def holds(self, law: Law) -> bool:
        return isinstance(law, OgdenSeries) and len(law.alpha) <= self.terms

    def fits(self, model: Hyperelastic, sample: Sample) -> Iterator[Law]:
        if not _is_rubber(model):
            return
        low, high = exponent_bounds(sample)
        found = list(self._growing(sample, low, high))
        yield from found
        if sample.relaxes:
            # A Prony series needs an energy that is convex in C, as the terms with α ≥ 2 are.
            yield from self._growing(sample, 2.0, high)
            return
        # Only exponents between −1 and 1 can cost it its ellipticity.
        if any(abs(alpha) < 1 for law in found for alpha in law.alpha):
            yield from self._growing(sample, low, high, least=1.0)
        for count in range(_LEAST_SIGNED_TERMS, self.terms + 1):
            law = self._signed(sample, count)
            if sum(map(abs, law.moduli)) <= _MOST_CANCELLING * sum(law.moduli):
                yield law

    @staticmethod
    def _signed(sample: Sample, count: int) -> OgdenSeries:
        """Evenly spaced exponents, and moduli of both signs. Only those follow a filled rubber's toe."""

        def make(constants: np.ndarray) -> OgdenSeries:
            first, gap = constants
            return OgdenSeries((), away_from_zero(first + gap * np.arange(count)))

        starts = itertools.product(np.linspace(-11.5, 5.5, 12), _EXPONENT_GAPS[:1])
        bounds = (-20, _EXPONENT_GAPS[0]), (6, _EXPONENT_GAPS[1])
        return search(make, starts, bounds, sample, signed=True)

    def _growing(
        self, sample: Sample, low: float, high: float, least: float = _LEAST_EXPONENT
    ) -> Iterator[OgdenSeries]:
        trials = _trial_exponents(low, high)

        def make(alpha: np.ndarray) -> OgdenSeries:
            return OgdenSeries((), away_from_zero(alpha, least))

        def longer(law: OgdenSeries) -> OgdenSeries:
            return search(make, ([*law.alpha, trial] for trial in trials), (low, high), sample, descents=3)

        return _term_by_term(OgdenSeries((), ()), longer, self.terms, sample)


class ArrudaBoyce(Form):
    def holds(self, law: Law) -> bool:
        return isinstance(law, EightChain)

    def fits(self, model: Hyperelastic, sample: Sample) -> Iterator[Law]:
        if _is_rubber(model):
            starts = np.geomspace(1, 30, 8)[:, None]
            yield search(lambda x: EightChain((), float(x[0])), starts, (1, 100), sample, descents=1)


@dataclass(frozen=True)
class Holzapfel(Form):
    """Gasser, Ogden and Holzapfel's fibres. Without `dispersion`, the solver's law has κ = 0."""

    dispersion: bool = True

    def holds(self, law: Law) -> bool:
        return isinstance(law, DispersedFibres) and (self.dispersion or law.kappa == 0)

    def fits(self, model: Hyperelastic, sample: Sample) -> Iterator[Law]:
        if model.fibres is None:
            return
        axis, two_families = model.fibres.degrees, model.symmetry == "orthotropic"

        def make(x: np.ndarray) -> DispersedFibres:
            log_k2, kappa, theta = map(float, x)
            kappa = kappa if self.dispersion else 0.0
            return DispersedFibres((), float(np.exp(log_k2)), kappa, axis, theta if two_families else None)

        low, high = _stiffening_bounds(sample)
        starts = itertools.product(np.linspace(low, high, 9), (0.03, 0.15, 0.28), (10, 35, 55, 80))
        yield search(make, starts, ([low, 0, 0], [high, 1 / 3, 90]), sample, descents=4)


class HolzapfelOgden(Form):
    def holds(self, law: Law) -> bool:
        return isinstance(law, Myocardium)

    def fits(self, model: Hyperelastic, sample: Sample) -> Iterator[Law]:
        if model.fibres is not None and model.symmetry == "orthotropic":
            for turn, sheet_axis in ((0, 2), (0, 3), (90, 3)):
                yield self._along(model.fibres.degrees + turn, sheet_axis, sample)

    @staticmethod
    def _along(axis: float, sheet_axis: int, sample: Sample) -> Myocardium:
        def make(logs: np.ndarray) -> Myocardium:
            return Myocardium((), tuple(np.exp(logs).tolist()), axis, sheet_axis)

        low, high = _stiffening_bounds(sample)
        levels = np.linspace(low, high, 8)[2:-2]
        starts = ([matrix, fibres, fibres, fibres] for matrix in levels for fibres in levels)
        return search(make, starts, (low, high), sample)


@dataclass(frozen=True)
class Hyperfoam(Form):
    """Hill's foam with up to so many `terms`. With `one_poisson`, the solver's terms share their ν."""

    terms: int
    one_poisson: bool = False

    def holds(self, law: Law) -> bool:
        if not isinstance(law, HillFoam):
            return False
        return len(law.alpha) <= self.terms and (len(set(law.nu)) == 1 or not self.one_poisson)

    def fits(self, model: Hyperelastic, sample: Sample) -> Iterator[Law]:
        if model.compressible:
            yield from self._growing(sample, _LEAST_EXPONENT)
            # Exponents under 1 may cost the ellipticity. A plateau needs a negative term, which may too.
            yield from self._growing(sample, 1.0)
            yield from self._growing(sample, _LEAST_EXPONENT, signed=True)

    def _growing(self, sample: Sample, least: float, signed: bool = False) -> Iterator[HillFoam]:
        low, high = exponent_bounds(sample)
        trials = list(itertools.product(_trial_exponents(low, high), (0.02, 0.2, 0.4)))

        def make(constants: np.ndarray) -> HillFoam:
            alpha, nu = constants[::2], constants[1::2]
            shared = np.full_like(nu, nu[0]) if self.one_poisson else nu
            return HillFoam((), away_from_zero(alpha, least), tuple(shared.tolist()))

        def longer(law: HillFoam) -> HillFoam:
            count = len(law.alpha) + 1
            starts = ([*interleaved(law.alpha, law.nu), *trial] for trial in trials)
            bounds = [low, 0] * count, [high, _MOST_POISSON] * count
            return search(make, starts, bounds, sample, signed=signed)

        return _term_by_term(HillFoam((), (), ()), longer, self.terms, sample)


def _term_by_term(
    law: AnyLaw, longer: Callable[[AnyLaw], AnyLaw], terms: int, sample: Sample
) -> Iterator[AnyLaw]:
    """The best series of one term, of two, and so on, from the empty `law`. Each starts from the last."""
    for count in range(1, terms + 1):
        law = longer(law)
        if np.count_nonzero(law.moduli) < count:
            return
        yield law
        if sample.difference(law.stress(sample.states)) < CLOSE_ENOUGH:
            return


def _trial_exponents(low: float, high: float) -> np.ndarray:
    negative = -np.geomspace(0.5, -low, 10) if low < 0 else np.zeros(0)
    return np.concatenate([negative, np.geomspace(max(low, 0.5), high, 10)])


def exponent_bounds(sample: Sample) -> tuple[float, float]:
    """The powers of the stretches that stay under the layers' cap out to twice the sample's strain."""
    logs = sample.states.logs
    low, high = (0.99 * GROWTH / (2 * max(end, 0.2)) for end in (-logs.min(), logs.max()))
    return -low, high


def away_from_zero(exponents: np.ndarray, least: float = _LEAST_EXPONENT) -> tuple[float, ...]:
    return tuple(np.copysign(np.maximum(np.abs(exponents), least), exponents).tolist())


def _stiffening_bounds(sample: Sample) -> tuple[float, float]:
    """The logarithms of the k in exp(k E²), from nearly linear to far too steep for the largest strain.

    The fibres may see much less than that strain.
    """
    extent = Extent.of(sample.states.F)
    strain = max(extent.I1, np.expm1(2 * extent.tension) ** 2)
    return float(np.log(1e-3 / strain)), float(np.log(10 * GROWTH / strain))


def _is_rubber(model: Hyperelastic) -> bool:
    return model.symmetry == "isotropic" and not model.compressible


# CalculiX reads three terms of a series, and Abaqus six.
ISOTROPIC_IN_ABAQUS: tuple[Form, ...] = (Rivlin(), ArrudaBoyce(), Ogden(3), Hyperfoam(3))
ABAQUS_AND_CALCULIX = (*ISOTROPIC_IN_ABAQUS, Holzapfel())
