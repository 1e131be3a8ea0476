"""What an audit found, for the terminal, the card and the report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from cannzoo import notebook
from cannzoo.text import listed, table

Kind = Literal["consistency", "stability", "other"]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Check:
    """Whether one property holds `inside` the checked range and `beyond` it (None: not looked at).

    `detail` says what was measured, or where the property fails.
    """

    name: str
    kind: Kind
    inside: bool
    beyond: bool | None = None
    detail: str = ""

    @property
    def cells(self) -> list[str]:
        words = {True: "pass", False: "FAIL", None: "–"}
        return [self.name, words[self.inside], words[self.beyond].replace("FAIL", "fails"), self.detail]


@dataclass(frozen=True)
class ModeRange:
    """How far one load mode stays in the checked range, and stable, of the range that was `scanned`.

    `variable` is "stretch" or "shear". `stable` is None for a model that is unstable at rest. `tested`
    is the checked range, and `measured` is None for a mode that no test followed.
    """

    name: str
    variable: str
    tested: Interval
    stable: Interval | None
    scanned: Interval
    measured: Interval | None = None

    @property
    def cells(self) -> list[str]:
        low, high = self.tested
        checked = span(self.tested) if high > low else "at rest only"
        stable = span(self.stable) if self.stable else "unstable at rest"
        whole = " (all that was scanned)" if self.stable == self.scanned else ""
        return [
            self.name,
            self.variable,
            span(self.measured) if self.measured else "–",
            checked,
            stable + whole,
        ]


@dataclass(frozen=True)
class Audit:
    """The checks of one model, and its ranges in each load mode."""

    checks: Sequence[Check]
    modes: Sequence[ModeRange] = ()

    CHECK_COLUMNS = ("Check", "Checked range", "Beyond", "Detail")
    MODE_COLUMNS = ("Mode", "Variable", "Measured", "Checked range", "Stable range")

    @property
    def failures(self) -> list[Check]:
        """The checks that fail inside the checked range."""
        return [check for check in self.checks if not check.inside]

    @property
    def consistent(self) -> bool:
        return all(check.kind != "consistency" for check in self.failures)

    @property
    def stable(self) -> bool:
        return all(check.kind != "stability" for check in self.failures)

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def verdict(self) -> str:
        if self.passed:
            beyond = [check for check in self.checks if check.beyond is False]
            caveat = f"; beyond it, it fails on {_listed(beyond)}" if beyond else ""
            return f"The model is consistent and stable in the checked range{caveat}."
        fault = "inconsistent" if not self.consistent else "unstable" if not self.stable else "unphysical"
        return f"The model is {fault} in the checked range: it fails on {_listed(self.failures)}."

    def to_dict(self) -> dict[str, Any]:
        """The audit as plain JSON, for the card."""
        return {
            **{key: getattr(self, key) for key in ("verdict", "passed", "consistent", "stable")},
            "checks": [asdict(check) for check in self.checks],
            "modes": [
                {key: list(value) if isinstance(value, tuple) else value for key, value in vars(mode).items()}
                for mode in self.modes
            ],
        }

    def __str__(self) -> str:
        return "\n\n".join([self.verdict, *(table(header, rows) for header, rows in self._tables())])

    def _repr_html_(self) -> str:
        tables = (notebook.table(header, rows) for header, rows in self._tables())
        return notebook.paragraph(self.verdict) + "".join(tables)

    def _tables(self) -> list[tuple[Sequence[str], list[list[str]]]]:
        tables = ((self.CHECK_COLUMNS, self.checks), (self.MODE_COLUMNS, self.modes))
        return [(header, [row.cells for row in rows]) for header, rows in tables if rows]


def span(interval: Interval) -> str:
    """The two ends, to three digits, or four between 1 and 2 where the first says little."""
    return " to ".join(f"{end:.{4 if 1 < abs(end) < 2 else 3}g}" for end in interval)


def _listed(checks: list[Check]) -> str:
    return listed([check.name for check in checks])
