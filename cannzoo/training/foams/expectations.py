"""What a foam is expected to do where no test took it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cannzoo.data import Curve
from cannzoo.data.modes import Mode
from cannzoo.mechanics import Loads
from cannzoo.mechanics.principal import PrincipalLaw, PrincipalLoads
from cannzoo.training.rows import Rows

# The expectations reach this many times the measured logarithmic strain, and at least this strain.
_FURTHER, _LEAST_STRAIN = 1.4, 0.7
_STATES = 10
# A side of rest that has less than this share of the other's strain counts as not measured.
_GRAZED = 0.1
# An expected stress is in doubt by this share, and by twice as much at this strain past the data.
_DOUBT, _DOUBLED_AT = 0.5, 0.3
# A law that passes an expected stress by more than this many doubts stiffens too fast.
_MOST_DOUBTS = 8.0
# A network is held to linear tension within this share.
_DOUBT_OF_LINEAR = 0.02
# The errors of all the measurements are worth as many independent points, and the expectations as many.
INDEPENDENT, _EXPECTED = 16, 8
# Foams begin to buckle at about this strain.
_BUCKLING = 0.1


@dataclass(frozen=True)
class Reach:
    """The least and the largest principal ln λ that the tests imposed; 0 for a side that they only grazed."""

    compression: float
    tension: float

    @classmethod
    def of(cls, rows: Rows) -> Self:
        loads = PrincipalLoads.of(rows.loads[rows.counted])
        imposed = loads.strains[loads.free == 0]
        least = _GRAZED * np.abs(imposed).max()
        ends = imposed.min(initial=0), imposed.max(initial=0)
        return cls(*(float(end) if abs(end) > least else 0.0 for end in ends))

    @property
    def furthest(self) -> np.ndarray:
        """The strains [2] in compression and tension up to which anything is expected."""
        return np.array([-1, 1]) * np.maximum(
            _FURTHER * np.abs([self.compression, self.tension]), _LEAST_STRAIN
        )

    @property
    def beyond(self) -> np.ndarray:
        """Strains [m] past both ends."""
        return np.linspace([self.compression, self.tension], self.furthest, _STATES + 1)[1:].ravel()

    @property
    def biaxial(self) -> np.ndarray:
        """Strains [m] on both sides of rest, at which two axes together change the volume as one did."""
        ends = np.array([min(self.compression, -0.5), max(self.tension, 0.5)])
        return np.outer(np.linspace(0.1, 0.5, _STATES // 2), ends).ravel()


@dataclass(frozen=True, eq=False)
class FoamExpectations:
    """The nominal `stress` [m] that is expected under the `loads`, and its relative `doubt` [m]."""

    loads: Loads
    stress: np.ndarray
    doubt: np.ndarray

    @classmethod
    def of(cls, reach: Reach, law: PrincipalLaw, scale: float) -> Self:
        """From a `law` that follows the data, with stresses in units of `scale`.

        Past its end, a uniaxial curve goes on as the power of the strain that it last followed. A side that
        was not measured starts with the other side's modulus, and is linear in tension. In compression the
        stress grows at least as 1/λ, so a plateau ends in a gentle densification. Each axis of an
        equibiaxial test acts as it does alone.
        """

        def nominal(strains: np.ndarray) -> np.ndarray:
            return scale * PrincipalLoads.of(along("uniaxial", strains)).response(law).stress

        measured = reach.compression or reach.tension
        # The largest secant, since a specimen that settles in its grips starts too softly.
        small = np.sign(measured) * min(abs(measured), 1.5 * _BUCKLING) * np.linspace(0.1, 1, 10)
        modulus = float(np.max(nominal(small) / small))

        def continued(end: float, strains: np.ndarray) -> np.ndarray:
            if not end:
                buckling = _BUCKLING * np.tanh(strains / _BUCKLING) / np.exp(strains)
                return modulus * np.where(strains > 0, np.expm1(strains), buckling)
            before, last = nominal(np.array([0.8, 1]) * end)
            power = np.clip(np.log(max(last / before, 1)) / -np.log(0.8), 0.5, 3 if end < 0 else 2)
            return last * np.maximum(np.abs(strains / end) ** power, np.exp(end - strains))

        def uniaxial(strains: np.ndarray) -> np.ndarray:
            sides = np.where(
                strains < 0, continued(reach.compression, strains), continued(reach.tension, strains)
            )
            return np.where(past_the_data(strains) > 0, sides, nominal(strains))

        def past_the_data(strains: np.ndarray) -> np.ndarray:
            return np.abs(strains - np.clip(strains, reach.compression, reach.tension))

        loads = _loads(reach)
        strains = np.log(loads.F[:, 0, 0])
        doubt = _DOUBT * (1 + (past_the_data(strains) / _DOUBLED_AT) ** 2)
        is_biaxial = loads.free[:, 0, 1] == 0
        return cls(loads, uniaxial(strains), np.where(is_biaxial, 2 * doubt, doubt))

    @property
    def ceiling(self) -> np.ndarray:
        """The stresses [m] that no law should pass."""
        return self.stress * (1 + _MOST_DOUBTS * self.doubt)

    def ceiling_where_untested(self, reach: Reach) -> np.ndarray:
        """The `ceiling`, but an infinite one on a side of rest that a test took, where the data decide."""
        is_tested = np.where(self.stress > 0, reach.tension, reach.compression) != 0
        return np.where(is_tested, np.inf, self.ceiling)

    def for_network(self, reach: Reach) -> Self:
        """What a network is held to, which unlike a law can meet each expectation without a cost elsewhere.

        The doubt does not grow far from the data. Tension that was not measured is held firmly, since
        smoothness alone would continue the soft start of a specimen that settles in its grips.
        """
        doubt = np.minimum(self.doubt, 2 * _DOUBT)
        if not reach.tension:
            doubt[(self.stress > 0) & (self.loads.free[:, 0, 1] != 0)] = _DOUBT_OF_LINEAR
        return replace(self, doubt=doubt)

    def added_to(self, rows: Rows, error: float) -> Rows:
        """The rows and these. The more exact the data, by their relative `error`, the less these count."""
        share = _EXPECTED / INDEPENDENT * rows.counted.sum() / len(self.stress)
        return rows.extended(self.loads, self.stress, share * (error / (self.doubt * self.stress)) ** 2)


def with_expected_states(rows: Rows) -> Rows:
    """With the loads of the expectations, which have a say on the lateral stretch but none on the stress."""
    loads = _loads(Reach.of(rows))
    return rows.extended(loads, np.zeros(len(loads)), np.full(len(loads), np.finfo(float).tiny))


def _loads(reach: Reach) -> Loads:
    """Uniaxial compression and tension past the data, and equibiaxial tests."""
    return Loads.joined([along("uniaxial", reach.beyond), along("equibiaxial", reach.biaxial)])


def along(mode: Mode, strains: np.ndarray) -> Loads:
    return Loads.along(Curve("expected", mode, np.exp(strains)), compressible=True)
