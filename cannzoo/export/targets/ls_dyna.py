"""The built-in laws of LS-DYNA, as keywords with fields of ten characters."""

import math
import zlib

import numpy as np

from cannzoo.cards.fibre_laws import DispersedFibres, Myocardium
from cannzoo.cards.foam_law import HillFoam
from cannzoo.cards.forms import Holzapfel, HolzapfelOgden, Hyperfoam, Ogden, Rivlin
from cannzoo.cards.laws import Law, OgdenSeries, RivlinSeries
from cannzoo.errors import InputError, option
from cannzoo.export.built_in import BuiltInTarget
from cannzoo.export.compressibility import MeasuredTests
from cannzoo.export.cube import decks
from cannzoo.export.material import Material
from cannzoo.export.options import bulk_of_poisson, poisson_of_bulk
from cannzoo.mechanics.volumetric import Volumetric

_WIDTH, _TERMS = 10, 8
# The order of *MAT_077_H, in which C11 comes before C20.
_RIVLIN_ORDER = ((1, 0), (0, 1), (1, 1), (2, 0), (0, 2), (3, 0))
# The least default bulk modulus, in initial shear moduli: ν = 0.499. Explicit time steps shrink as it grows.
_BULK_MULTIPLE = 500
# The largest ratio under ½ that a field holds.
_MOST_POISSON = 0.499999999
_BLANK = ""
# In *MAT_295: the nearly incompressible Ogden and exponential matrices, and the β of `LinearLogVolumetric`.
_OGDEN_MATRIX, _EXPONENTIAL_MATRIX, _VOLUMETRIC_BETA = 1, 3, -1.0


class LinearLogVolumetric(Volumetric):
    """U = K (J − 1 − ln J)."""

    @property
    def formula(self) -> str:
        return "K (J - 1 - ln J)"

    def derivatives(self, J: np.ndarray) -> list[np.ndarray]:
        K = self.bulk
        return [K * (J - 1 - np.log(J)), K * (1 - 1 / J), K / J**2, -2 * K / J**3]


class LsDyna(BuiltInTarget):
    title = "LS-DYNA"
    forms = (Rivlin(), Ogden(_TERMS), Holzapfel(), HolzapfelOgden(), Hyperfoam(_TERMS, one_poisson=True))
    why_no_foam = ""
    why_no_history = (
        "the viscous terms of its rubbers are linear in the rate of strain, and their softening is a table, "
        "so neither can be the model's"
    )
    why_not_incompressible = "its cards take a Poisson's ratio under 0.5"

    def alternative(self) -> str:
        return f"{option('to', 'fortran')} writes the model as it is, for a user material to call."

    def substitute(self, material: Material) -> Material:
        if not material.density:
            example = option("density", "1100 kg/m^3" if material.unit_system else 1.1e-9)
            raise InputError(f"Every card of LS-DYNA needs a density. Give it, as in {example}.")
        return super().substitute(material)

    def shear_modulus(self, material: Material) -> float:
        shear = _matrix_shear(self.law(material))
        if not shear > 0:
            raise InputError(
                "LS-DYNA takes the bulk modulus as a multiple of the matrix's shear modulus, which is zero "
                f"in this card. {self.alternative()}"
            )
        return shear

    def volumetric(self, tests: MeasuredTests, bulk: float | None) -> Volumetric:
        shear = self.shear_modulus(tests.material)
        poisson = _poisson(bulk or tests.sufficient_bulk(_BULK_MULTIPLE), shear)
        if poisson <= 0:
            raise InputError(
                f"This bulk modulus gives a Poisson's ratio of {poisson:.3g}, and LS-DYNA reads a negative "
                f"one as a switch. Give a larger {option('bulk_modulus')}."
            )
        # The bulk modulus is the one that LS-DYNA will find from the rounded field.
        return LinearLogVolumetric(bulk_of_poisson(poisson, shear))

    def files(self, material: Material) -> dict[str, str]:
        lines = ["*KEYWORD", *(f"$ {line}" for line in material.header), *self._card(material), "*END"]
        return {"material.k": "\n".join(lines) + "\n"} | decks(self, material, "ls_dyna.k", ".k")

    def instructions(self, material: Material) -> str:
        return self.render("ls_dyna.md", material)

    def unconfirmed(self, material: Material) -> list[str]:
        law = self.law(material)
        if isinstance(law, HillFoam):
            return []
        if isinstance(law, RivlinSeries | OgdenSeries):
            return ["that the volumetric energy has the form above, which matters only if J is far from 1"]
        return [
            "that *MAT_295 has the Holzapfel energy with A = kappa and B = 1 - 3 kappa",
            "that ATYPE = +1 takes the fibres' strain without the change of volume, as ITYPE > 0 does",
            "that its fibres switch off where the model's do",
            "that it takes K from NU and the matrix's shear modulus, with the volumetric energy above",
        ]

    @staticmethod
    def number(material: Material) -> int:
        """The MID. That of a named material follows from its name, so that several fit into one deck."""
        return 1_000_000 + zlib.crc32(material.name.upper().encode()) % 9_000_000 if material.name else 1

    @staticmethod
    def row(*values: float | str) -> str:
        """A line of fixed fields."""
        return "".join(_field(value).rjust(_WIDTH) for value in values)

    def _card(self, material: Material) -> list[str]:
        law = self.law(material)
        title, start = material.name or "cannzoo", (self.number(material), material.density or 0.0)
        if isinstance(law, HillFoam):
            return [
                "*MAT_HILL_FOAM_TITLE",
                title,
                *_labelled("mid ro k n mu lcid", *start, material.bulk, law.beta[0], 0.0, 0),
                *_series("c", law.original_moduli),
                *_series("b", list(law.alpha)),
            ]
        poisson = _poisson(material.bulk, _matrix_shear(law))
        if isinstance(law, OgdenSeries):
            terms = [*_series("mu", law.original_moduli), *_series("alpha", list(law.alpha))]
            return ["*MAT_OGDEN_RUBBER_TITLE", title, *_labelled("mid ro pr n", *start, poisson, 0), *terms]
        if isinstance(law, RivlinSeries):
            return [
                "*MAT_HYPERELASTIC_RUBBER_TITLE",
                title,
                *_labelled("mid ro pr n", *start, poisson, 0),
                *_labelled("c10 c01 c11 c20 c02 c30", *law.constants(_RIVLIN_ORDER)),
            ]
        assert isinstance(law, DispersedFibres | Myocardium), f"{law.name} is none of the forms"
        tissue = _dispersed(law, poisson) if isinstance(law, DispersedFibres) else _myocardium(law, poisson)
        return [
            "*MAT_ANISOTROPIC_HYPERELASTIC_TITLE",
            title,
            *_labelled("mid rho aopt", *start, 2.0),
            *tissue,
        ]


def _dispersed(law: DispersedFibres, poisson: float) -> list[str]:
    """A neo-Hookean matrix is one Ogden term with α = 2."""
    mu, k1 = law.moduli
    lines = [*_matrix(_OGDEN_MATRIX, poisson), *_series("mu", [mu]), *_series("alpha", [2.0])]
    lines += _labelled("title atype intype nf", "ANISO".ljust(_WIDTH), 1, 0, len(law.angles))
    for angle in law.angles:
        lines += _family(angle, law.kappa, k1, law.k2)
    return lines + _axes(*np.eye(3)[:2])


def _myocardium(law: Myocardium, poisson: float) -> list[str]:
    a, b = law.moduli, law.b
    return [
        *_matrix(_EXPONENTIAL_MATRIX, poisson),
        *_labelled("k1 k2", a[0], b[0]),
        *_labelled("title atype intype nf", "ANISO".ljust(_WIDTH), 1, 1, 2),
        *_family(0.0, 0.0, a[1], b[1]),
        *_family(90.0, 0.0, a[2], b[2]),
        *_labelled("k1 k2", a[3], b[3]),
        *_axes(*law.directions),
    ]


def _matrix(kind: int, poisson: float) -> list[str]:
    return _labelled("title itype beta nu", "ISO".ljust(_WIDTH), kind, _VOLUMETRIC_BETA, poisson)


def _family(angle: float, kappa: float, k1: float, k2: float) -> list[str]:
    structure = _labelled("theta a b", float(angle), kappa, 1 - 3 * kappa)
    return structure + _labelled("ftype fcid k1 k2", 1, 0, k1, k2)


def _axes(a: np.ndarray, d: np.ndarray) -> list[str]:
    """The material's first axis, and a vector in the plane of the first two."""
    unused = [_BLANK] * 3
    return _labelled("xp yp zp a1 a2 a3", *unused, *a) + _labelled("v1 v2 v3 d1 d2 d3", *unused, *d)


def _series(name: str, values: list[float]) -> list[str]:
    return _labelled(" ".join(f"{name}{i}" for i in range(1, len(values) + 1)), *values)


def _labelled(names: str, *values: float | str) -> list[str]:
    """A comment that names the fields, and the line of their values."""
    return ["$#" + LsDyna.row(*names.split())[2:], LsDyna.row(*values)]


def _field(value: float | str) -> str:
    """A text or an integer as it is, and any other number with as many digits as the field holds."""
    if isinstance(value, str | int):
        return str(value)
    texts = []
    for digits in range(_WIDTH):
        texts.append(np.format_float_scientific(value, digits, unique=False, trim="0", exp_digits=1))
        texts.append(np.format_float_positional(value, digits, unique=False, trim="0"))
    texts += [text.replace("0.", ".", 1) for text in texts if text.startswith(("0.", "-0."))]
    texts += [text.replace("e+", "e") for text in texts]
    fitting = [text for text in texts if len(text) <= _WIDTH]
    return min(fitting, key=lambda text: (abs(float(text) - value), "e" in text))


def _poisson(bulk: float, shear: float) -> float:
    """The ratio that stands for a bulk modulus, as its field holds it."""
    return float(_field(min(poisson_of_bulk(bulk, shear), _MOST_POISSON)))


def _matrix_shear(law: Law) -> float:
    """The initial shear modulus from which LS-DYNA finds K. Fibres do not count."""
    if isinstance(law, RivlinSeries):
        return 2 * math.fsum(law.constants(_RIVLIN_ORDER[:2]))
    return math.fsum(law.moduli) if isinstance(law, OgdenSeries) else law.moduli[0]


TARGET = LsDyna
