"""What all the fits of one call share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cannzoo.errors import InputError, option
from cannzoo.prior import Prior, Tuning

Progress = Callable[[str], None]
T = TypeVar("T")


def silent(message: str) -> None:
    """Show no progress."""


@dataclass(frozen=True)
class Job:
    """`weighting` is the option `error`. Fits that are padded to as many `rows` share one compilation."""

    seed: int = 0
    weighting: str = "absolute"
    progress: Progress = silent
    rows: int = 0
    # Whether anyone will read how the automatic choice's winner compares with the others.
    shows_rivals: bool = True
    # Studies vary these. The prior is by default the shipped one.
    prior: Prior | None = None
    tuning: Tuning = field(default_factory=Tuning)
    _results: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise InputError(f"{option('seed')} must be from 0 to {2**32 - 1}, not {self.seed}.")

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gives, kept under `key` for the families that build on one another's fits."""
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]
