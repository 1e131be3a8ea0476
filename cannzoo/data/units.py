"""Units and quantities, by pint. It is slow to start, so the usual SI units do without it."""

import math
import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

from cannzoo.errors import InputError

if TYPE_CHECKING:
    import pint

# Each unit's dimension and its power of ten.
_USUAL = {
    unit: (dimension, power)
    for dimension, powers in {
        "stress": {"Pa": 0, "kPa": 3, "MPa": 6, "N/mm^2": 6, "N/mm²": 6, "GPa": 9},
        "force": {"mN": -3, "N": 0, "kN": 3},
        "length": {"um": -6, "µm": -6, "mm": -3, "cm": -2, "m": 0},
        "area": {"mm^2": -6, "mm²": -6, "cm^2": -4, "m^2": 0},
    }.items()
    for unit, power in powers.items()
}
_RATIOS = {
    **dict.fromkeys(
        ("", "-", "–", "—", "1", "/", "fraction", "ratio", "none", "unitless", "dimensionless"), 1.0
    ),
    **dict.fromkeys(("%", "percent", "pct"), 0.01),
    "‰": 1e-3,
    **dict.fromkeys(("µε", "με", "µstrain", "ustrain", "microstrain"), 1e-6),
}
# Past these, a number is more likely a percentage than a soft material's strain, unless it says otherwise.
LARGEST_FRACTION = {"stretch": 30, "strain": 12, "shear": 12, "log_strain": 3, "green_strain": 50}
# Spellings that labs use and pint does not know. "mPa" is not among them: it is a unit of its own.
_SPELLINGS = {
    **dict.fromkeys(("KPa", "Kpa", "kpa", "KPA", "kPA"), "kPa"),
    **dict.fromkeys(("Mpa", "mpa", "MPA"), "MPa"),
    **dict.fromkeys(("Gpa", "gpa", "GPA"), "GPa"),
    **dict.fromkeys(("pa", "PA"), "Pa"),
    **dict.fromkeys(("KN", "kn", "Kn"), "kN"),
    **{"n": "N", "MM": "mm", "PSI": "psi", "KSI": "ksi", "lb": "lbf", "lbs": "lbf"},
    **{"GF": "gf", "Gf": "gf", "LBF": "lbf", "Lbf": "lbf", "Mm": "mm", "CM": "cm", "UM": "um", "IN": "in"},
    **dict.fromkeys(("lbF", "LbF"), "lbf"),
    **{"kgF": "kgf", "gF": "gf", "ozF": "ozf"},
    # To pint, a mil is an angle.
    **dict.fromkeys(("mil", "mils"), "thou"),
}
# Load cells and old tables give weights where they mean forces.
_WEIGHTS = {
    **dict.fromkeys(("g", "G", "gm", "gr", "gram", "grams"), "gf"),
    **dict.fromkeys(("kg", "Kg", "KG", "Kgf", "KGF"), "kgf"),
}
_SECONDS = {
    "ms": 1e-3,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86_400.0),
    **dict.fromkeys(("week", "weeks"), 7 * 86_400.0),
    **dict.fromkeys(("year", "years"), 365.25 * 86_400.0),
}
_DEGREES = {
    **dict.fromkeys(("", "°", "º", "deg", "degree", "degrees", "grad"), 1.0),
    **dict.fromkeys(("rad", "radian", "radians"), math.degrees(1)),
    "mrad": math.degrees(1e-3),
}
_FACTOR = r"[^\W\d_]+(?:(?:\^|\*\*)?-?[1-4]|⁻?[¹²³])?"
_UNIT = re.compile(rf"{_FACTOR}(?:\s*[/*·\s]\s*{_FACTOR}){{0,3}}")
# A bare "100 N" is no power, since in a header it may be the load cell's range.
_POWER = re.compile(
    r"\s*[x×*·]?\s*(?:10 ?(?:\^|\*\*)|10(?=[-⁻⁰¹²³⁴-⁹])|1[eE])([-+⁻]?[\d⁰¹²³⁴-⁹]{1,2})[\s*·]*(.*)"
)
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*")


def split_power(unit: str) -> tuple[float, str]:
    """The power of ten before a unit, as in "10^5 Pa" or "×10⁻²", and the unit without it."""
    if not (match := _POWER.fullmatch(unit)):
        return 1.0, unit
    return 10.0 ** int(unicodedata.normalize("NFKC", match[1]).replace("−", "-")), match[2]


def spell(unit: str) -> str:
    """The unit as pint spells it: "Mpa" is "MPa" and "N/mm2" is "N/mm^2"."""
    scale, plain = split_power(unit)
    if scale != 1:
        return f"10^{round(math.log10(scale))} {spell(plain)}"
    unit = re.sub(r"[^\W\d_²³¹]+", lambda word: _SPELLINGS.get(word[0], word[0]), unit.strip())
    return re.sub(r"(?<=[a-z])(-?[1-4])\b", r"^\1", unit)


def factor(source: str, target: str) -> float:
    """What a number in unit `source` is multiplied by to be in unit `target`."""
    (scale, source), (target_scale, target) = split_power(source), split_power(target)
    if scale != target_scale:
        return scale / target_scale * factor(source, target)
    source, target = spell(source), spell(target)
    if source in _USUAL and target in _USUAL and measures(source, target):
        return 10.0 ** (_USUAL[source][1] - _USUAL[target][1])
    old, new = _parse(source), _parse(target)
    if old is None or new is None:
        unknown = source if old is None else target
        raise InputError(f"{unknown!r} is not a known unit. Write it like MPa, kPa, psi, N/mm^2, kN or mm.")
    if not measures(source, target):
        raise InputError(f"{source} cannot be converted to {target}: they measure different things.")
    return float(_registry().Quantity(1.0, old).m_as(new))


def measures(unit: str, like: str) -> bool:
    """Whether `unit` is known and has the dimension of `like`."""
    unit, like = spell(split_power(unit)[1]), spell(split_power(like)[1])
    if unit in _USUAL and like in _USUAL:
        return _USUAL[unit][0] == _USUAL[like][0]
    if (parsed := _parse(unit)) is None or (other := _parse(like)) is None:
        return False
    return bool(parsed.dimensionality == other.dimensionality)


def ratio(unit: str) -> float | None:
    """What makes a fraction of a strain in `unit`, such as % or mm/mm. None if it is no such unit."""
    scale, plain = split_power(unit)
    # "Strain × 10²" rather says what the strain was multiplied by, and is left to a question.
    if scale < 1 and (plain_ratio := ratio(plain)):
        return scale * plain_ratio
    top, _, bottom = unit.partition("/")
    if bottom and measures(top, "mm") and measures(bottom, "mm"):
        return factor(top, bottom)
    return _RATIOS.get(unit.strip().lower())


def weight_as_force(unit: str) -> str:
    """The unit of a load: "g" is grams-force, and "kg/cm2" is kgf/cm2."""
    top, slash, bottom = unit.strip().partition("/")
    return _WEIGHTS.get(top, top) + slash + bottom


def dimension(unit: str) -> str:
    """What a column in `unit` holds: a "ratio", "length", "force", "stress" or "degrees". Else ""."""
    if not unit:
        return ""
    if ratio(unit):
        return "ratio"
    if degrees(unit) == 1:
        return "degrees"
    examples = {"length": "mm", "force": "N", "stress": "Pa"}
    return next((name for name, like in examples.items() if measures(weight_as_force(unit), like)), "")


def seconds(unit: str) -> float | None:
    """The seconds in a unit of time. None if it is no such unit."""
    return _SECONDS.get(unit.strip().lower())


def degrees(unit: str) -> float | None:
    """The degrees in a unit of angle, where none means degrees. None if it is no such unit."""
    return _DEGREES.get(unit.strip().lower())


def split_quantity(text: str) -> tuple[float, str] | None:
    """The number and the unit of a text such as "2 GPa". None if it starts with no finite number."""
    match = _QUANTITY.fullmatch(str(text))
    return (float(match[1]), match[2]) if match and math.isfinite(float(match[1])) else None


def quantity(text: str, unit: str) -> float:
    """The number of `unit` in a text such as "2 GPa" or "61.2 mm^2"."""
    number, given = split_quantity(text) or (0.0, "")
    if not measures(given, unit):
        raise InputError(f'{text!r} is not a number with a unit like {unit}. Write it like "2.5 {unit}".')
    return number * factor(given, unit)


@cache
def _registry() -> "pint.UnitRegistry":
    import pint

    return pint.UnitRegistry()


@cache
def _parse(unit: str) -> "pint.Unit | None":
    # pint evaluates arithmetic, so it is only shown what has the form of a unit.
    if len(unit) > 40 or not _UNIT.fullmatch(unit):
        return None
    import pint

    try:
        return _registry().Unit(unit)
    except (pint.PintError, ValueError, TypeError):
        return None
