"""What the user says of a material beside its model: its name, its density and its Poisson's ratio."""

import math
import re
from typing import NamedTuple

from cannzoo.data import units
from cannzoo.errors import InputError, option

# With a prefix, this fits the 63 characters of a Fortran name and the 80 of a keyword's material.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,29}")
# In kg/m³, from under the lightest foam to over a rubber that is filled with tungsten.
_LIGHTEST, _HEAVIEST = 5, 20_000


class UnitSystem(NamedTuple):
    """The usual consistent units for one of stress, with time in seconds. `length` is in metres."""

    text: str
    density: str
    length: float


_SYSTEMS = {
    "Pa": UnitSystem("m, kg, s, N", "kg/m^3", 1.0),
    "kPa": UnitSystem("mm, kg, s, mN", "kg/mm^3", 1e-3),
    "MPa": UnitSystem("mm, t, s, N", "t/mm^3", 1e-3),
    "psi": UnitSystem("in, lbf s^2/in, s, lbf", "lbf s^2/in^4", 0.0254),
}


def checked_name(name: str | None) -> str | None:
    """A name that is only a name in every language, deck and file system."""
    if name is not None and not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InputError(
            f"{str(name)[:40]!r} cannot name a material. {option('name')} takes an ASCII letter and then up "
            "to 29 letters, digits and underscores, which every solver and compiler accepts."
        )
    return name


def checked_difference(share: float | None) -> float | None:
    """How far a built-in card may be from its model."""
    if share is not None and not 0 < share <= 1:
        example = option("max_difference", 0.2)
        raise InputError(f"The largest difference is a share from 0 to 1, as in {example}, not {share:g}.")
    return share


def require_poisson(poisson: float | None) -> None:
    if poisson is not None and not 0 <= poisson <= 0.5:
        raise InputError(f"Poisson's ratio must lie between 0 and 0.5, and is {poisson:g}.")


def unit_system(stress_unit: str) -> UnitSystem | None:
    """The system that goes with this unit of stress, under any of its names."""
    if not units.measures(stress_unit, "Pa"):
        return None
    same = (system for unit, system in _SYSTEMS.items() if math.isclose(units.factor(stress_unit, unit), 1))
    return next(same, None)


def solver_density(given: str | float, stress_unit: str) -> float:
    """The density in the solver's units, from a text such as "1100 kg/m^3" or a number that is in those."""
    number, unit = units.split_quantity(str(given)) or (0.0, "")
    if not number > 0:
        raise InputError(f'The density must be positive, not {given}. Write it like "1100 kg/m^3".')
    system = unit_system(stress_unit)
    if not unit:
        if system:
            _require_plausible(number, stress_unit, system)
        return number
    if not system:
        raise InputError(
            f"No usual system of units has stress in {stress_unit or 'an unknown unit'} and time in seconds. "
            f"Give {option('density')} as a bare number in the solver's units, or take {option('unit')} from "
            f"{', '.join(_SYSTEMS)}."
        )
    # Elsewhere "lb" is a force.
    si = units.quantity(re.sub(r"\blbs?(?= */)", "pound", str(given)), "kg/m^3")
    # A density is a stress times the square of time over length.
    return si * units.factor("Pa", stress_unit) * system.length**2


def _require_plausible(density: float, stress_unit: str, system: UnitSystem) -> None:
    """Refuse a bare number that must have been meant in other units than the solver's."""
    si = _in_si(density, stress_unit, system)
    if not _LIGHTEST <= si <= _HEAVIEST:
        raise InputError(
            f"A bare density is in the solver's units, so this one is {density_text(density, stress_unit)}. "
            f"No soft material has that. Give it with its unit, as in {option('density', '1100 kg/m^3')}. "
            "To write this very number, for mass scaling or for other units of mass and time, give "
            f"{option('density', f'{density:.12g} {system.density}')}."
        )


def _in_si(density: float, stress_unit: str, system: UnitSystem) -> float:
    return density * units.factor(stress_unit, "Pa") / system.length**2


def density_text(density: float, stress_unit: str) -> str:
    """The density with its units, and in SI, where a wrong system shows at once."""
    system = unit_system(stress_unit)
    if not system:
        return f"{density:.6g}, in the solver's units"
    si = _in_si(density, stress_unit, system)
    also = "" if system.density == "kg/m^3" else f", which is {si:.6g} kg/m^3"
    return f"{density:.6g} {system.density}{also}, for a model in {system.text}"


def bulk_of_poisson(poisson: float, shear: float) -> float:
    """K = 2μ (1 + ν) / (3 (1 − 2ν)), for ν under 0.5 and the initial `shear` modulus μ."""
    return 2 * checked_shear(shear) * (1 + poisson) / (3 * (1 - 2 * poisson))


def poisson_of_bulk(bulk: float, shear: float) -> float:
    """ν = (3K − 2μ) / (6K + 2μ)."""
    return (3 * bulk - 2 * shear) / (6 * bulk + 2 * shear)


def checked_shear(shear: float) -> float:
    """An initial shear modulus of which a bulk modulus can be a multiple."""
    if not 0 < shear < math.inf:
        raise InputError(f"The initial shear modulus is {shear:.3g}. Give {option('bulk_modulus')}.")
    return shear
