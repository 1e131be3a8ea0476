"""Plain text for the terminal."""

from collections.abc import Sequence


def not_modelled(compressible: bool = False, history: str = "none") -> str:
    """The limits of a model, whose `history` is "none", "softening", "viscous" or "both"."""
    effects = {
        "none": "elastic",
        "softening": "softening",
        "viscous": "viscous",
        "both": "viscous and softening",
    }
    lacking = [] if history in ("viscous", "both") else ["rate effects"]
    lacking += [] if history in ("softening", "both") else ["Mullins softening"]
    kind = f"{'Compressible' if compressible else 'Incompressible'}, {effects[history]}"
    return f"{kind}: {listed([*lacking, 'permanent set', 'temperature'])} are not modelled."


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)]
    return "\n".join(lines)


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f} %" if share < 10 else "over 1000 %"


def listed(words: Sequence[str]) -> str:
    """As in "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


class Caution(str):
    """A note that a test is in doubt, which keeps a model from being trusted. The verdict shows it."""
