"""The DATA argument and the options that say how to read it, for every command that takes data."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cannzoo.errors import InputError

if TYPE_CHECKING:
    from cannzoo.data import Experiment

# Keyword of `load_data`: (type, flag, placeholder, help).
_OPTIONS: dict[str, tuple[Any, str, str, str]] = {
    "mode": (
        str,
        "--mode",
        "MODE",
        "uniaxial, equibiaxial, planar, simple_shear, biaxial, volumetric or confined.",
    ),
    "stress": (str, "--stress", "MEASURE", "nominal (engineering) or cauchy (true)."),
    "stress_unit": (str, "--stress-unit", "UNIT", "The unit of the stress or force column, such as kPa."),
    "strain_unit": (
        str,
        "--strain-unit",
        "UNIT",
        "The unit of the strain column: %, fraction, or mm for a travel.",
    ),
    "area": (str, "--area", "QUANTITY", 'The undeformed cross-section, such as "61.2 mm^2".'),
    "length": (str, "--length", "QUANTITY", 'The undeformed gauge length, such as "16.5 mm".'),
    "area_2": (str, "--area-2", "QUANTITY", "The cross-section for a biaxial test's axis 2, if it differs."),
    "length_2": (str, "--length-2", "QUANTITY", "The gauge length along axis 2, if it differs."),
    "rate": (str, "--rate", "QUANTITY", 'Gives a missing time or strain: "0.01/s" or "50 mm/min".'),
    "time_unit": (str, "--time-unit", "UNIT", "The unit of a time column that has none: s, ms, min or h."),
    "pre_stretch": (str, "--pre-stretch", "STRETCH", "Held across the planes of simple shear, such as 0.8."),
    "angle": (str, "--angle", "DEGREES", "From the material's axis 1 to the test's. Default: 0."),
    "sheet": (str, "--sheet", "NAME", "The workbook's sheet, by name or number. Default: all."),
    "columns": (list[str], "--column", "ROLE=NAME", "What a column holds, such as stretch=2. Repeatable."),
    "decimal": (str, "--decimal", "MARK", "point or comma, where 1,234 could be either."),
    "encoding": (str, "--encoding", "NAME", "For text that is not Unicode or Western, such as shift_jis."),
    "cycle": (str, "--cycle", "N", "Keep one cycle as an elastic curve: its number, last, or all."),
    "branch": (str, "--branch", "PART", "The cycle's loading (default), unloading, or the mean of both."),
    "preload": (str, "--preload", "QUANTITY", 'Start where the load passes this, such as "0.1 N".'),
    "zero": (
        str,
        "--zero",
        "WHAT",
        "Subtract the first stress, strain or both; extrapolate to no stress; or take a set length as rest.",
    ),
    "start": (str, "--start", "WHAT", "What the first rows without load are: slack, or the material's toe."),
    "compression": (bool, "--compression", "", "Compression was recorded as positive."),
    "tension": (bool, "--tension", "", "Tension was recorded with a negative travel or load."),
    "until": (str, "--until", "STRETCH", "Leave out what lies past this stretch. Default: past failure."),
    "points": (
        str,
        "--points",
        "N",
        "Thin curves to N points (500; at least 4), or keep all. A sweep has N (51).",
    ),
    "keep": (list[str], "--keep", "WHAT", "Do not clean away: spikes, holds, failure, offset or all."),
    "compressible": (
        bool,
        "--compressible/--incompressible",
        "",
        "Whether the volume changes, as a foam's does. Default: by the data.",
    ),
    "history": (str, "--history", "WHAT", "auto (default), none, softening, viscous or both."),
}


@dataclass(frozen=True)
class DataSource:
    """DATA as it was typed, with the reading options that were given."""

    sources: list[str]
    options: dict[str, Any]

    def load(self, **extra: Any) -> "Experiment":
        """Read the data, and say on standard error what was done to it."""
        from cannzoo.data import load_data

        experiment = load_data(self.sources, **self.options | extra)
        for note in experiment.notes:
            print(f"note: {note}", file=sys.stderr)
        return experiment


def option(placeholder: str, text: str) -> Any:
    """A command's own option, whose help text states its default."""
    return typer.Option(metavar=placeholder, help=text, show_default=False)


def takes_data(command: Callable[..., None], required: bool = True) -> Callable[..., None]:
    """Show typer the parameter `data: DataSource` as the DATA argument and the reading options."""

    @functools.wraps(command)
    def wrapper(data: list[str] | None, **arguments: Any) -> None:
        values = {key: arguments.pop(f"read_{key}") for key in _OPTIONS}
        given = {
            key: value for key, value in values.items() if value or (key, value) == ("compressible", False)
        }
        if "columns" in given:
            given["columns"] = _roles(given["columns"])
        command(data=DataSource(data or [], given), **arguments)

    argument = typer.Argument(metavar="DATA", help="A dataset's name, data files, or a manifest.")
    default = inspect.Parameter.empty if required else None
    parameters = [
        parameter.replace(annotation=Annotated[list[str], argument], default=default)
        if name == "data"
        else parameter
        for name, parameter in inspect.signature(command, eval_str=True).parameters.items()
    ]
    for key, (kind, flag, metavar, text) in _OPTIONS.items():
        annotation = Annotated[kind | None, typer.Option(flag, metavar=metavar or None, help=text)]  # type: ignore[valid-type]
        only_keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(f"read_{key}", only_keyword, default=None, annotation=annotation))
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def may_take_data(command: Callable[..., None]) -> Callable[..., None]:
    """Like `takes_data`, for a command that also runs without DATA. Its `sources` are then empty."""
    return takes_data(command, required=False)


def _roles(pairs: list[str]) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {}
    for pair in pairs:
        role, _, column = pair.partition("=")
        if not column.strip():
            raise InputError(f"--column {pair}: write ROLE=NAME or ROLE=NUMBER, such as --column stretch=2.")
        roles.setdefault(role.strip(), []).append(column.strip())
    return roles
