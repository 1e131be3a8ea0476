"""From whatever the user has to an Experiment."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from os import PathLike
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING

from cannzoo.data import volume
from cannzoo.data.curve import Curve
from cannzoo.data.experiment import Experiment, History
from cannzoo.data.readers.options import MATERIAL_OPTIONS, Options
from cannzoo.data.readers.problems import run_all
from cannzoo.data.readers.sharing import Mixed, Sharing
from cannzoo.data.registry.datasets import load_dataset
from cannzoo.data.registry.download import registry
from cannzoo.data.repeats import shows_history
from cannzoo.errors import InputError, option
from cannzoo.files import CARD

if TYPE_CHECKING:
    from cannzoo.data.readers.finishing import Reading
    from cannzoo.data.readers.sources import Source

# What marks the folder of a model, or of a design that is to be resumed.
_OUR_FILES = (CARD, "design/log.json")


def load_data(*sources: object, need_stress: bool = True, **options: object) -> Experiment:
    """Measurements from datasets' names, files, manifests, DataFrames or Experiments, or lists of them.

    The options are those of the command line, with roles as in `columns={"stretch": 2}`. Several
    sources are joined in the unit of the first. With `need_stress=False` a table may hold states alone,
    and every row is kept unless an option says otherwise.
    """
    flat = [one for source in sources for one in (source if isinstance(source, list | tuple) else [source])]
    if not flat:
        raise InputError("No data was given. Name a dataset or a file.")
    given = {key: value for key, value in options.items() if value is not None}
    parsed = Options.parse(given)
    for_files = [key for key in given if key not in MATERIAL_OPTIONS]
    if for_files and all(map(_is_dataset, flat)):
        named = ", ".join(map(option, for_files))
        raise InputError(f"{named} says how to read a file, and {flat[0]} is a dataset. Leave it out.")
    given["need_stress"] = need_stress
    opened = run_all(partial(_open, source, given) for source in flat)
    files = [one for one in opened if not isinstance(one, Experiment)]
    read = iter(_read(files, [Sharing()] * len(files)) if files else [])
    data = _join([one if isinstance(one, Experiment) else next(read) for one in opened])
    data = _of_one_material(data, [parsed])
    return data if parsed.history == "auto" else replace(data, history=parsed.history)


def _is_dataset(source: object) -> bool:
    """The user's own file or folder comes first, but a model folder or an empty one cannot be data."""
    if not _names_dataset(source):
        return False
    path = Path(str(source))
    is_empty = path.is_dir() and not any(path.glob("*"))
    return not lexists(path) or is_empty or any((path / name).is_file() for name in _OUR_FILES)


def _names_dataset(source: object) -> bool:
    return isinstance(source, str) and source in registry()["datasets"]


def _open(source: object, given: Mapping[str, object]) -> "Experiment | Source":
    if isinstance(source, Experiment):
        return source
    if _is_dataset(source):
        data = load_dataset(str(source))
        note = f"{source} is the built-in dataset: the folder of that name holds no data."
        return replace(data, notes=(*data.notes, note)) if lexists(str(source)) else data

    import pandas as pd

    from cannzoo.data.readers.decoding import printable
    from cannzoo.data.readers.sources import open_source

    if isinstance(source, pd.DataFrame):
        return open_source(source, Options.parse(given))
    if not isinstance(source, str | PathLike):
        raise InputError(f"Data is a dataset's name, a path or a DataFrame, not a {type(source).__name__}.")
    path = Path(source).expanduser() if str(source).startswith("~/") else Path(source)
    if not lexists(path):
        close = get_close_matches(str(source).lower(), registry()["datasets"], 1)
        hint = f"Did you mean {close[0]}?" if close else "`cannzoo list` shows the datasets."
        raise InputError(f"{printable(source)} is neither a file nor a dataset. {hint}")
    if path.suffix.lower() == ".toml":
        return _load_manifest(path, given)
    if not _names_dataset(source):
        return open_source(path, Options.parse(given))
    if path.is_dir():
        raise InputError(
            f"{source} is your folder here, and also a built-in dataset. Give the files in it, such as "
            f"{source}/*.csv. For the dataset, rename the folder or work in another one."
        )
    # In a message too, the file must not pass for the dataset.
    opened = open_source(path.absolute(), Options.parse(given))
    opened.notes.append(f"{source} is your file in this folder, not the built-in dataset of that name.")
    return opened


def _load_manifest(path: Path, given: Mapping[str, object]) -> Experiment:
    from cannzoo.data.readers.decoding import decode, printable
    from cannzoo.data.readers.manifest import read_manifest
    from cannzoo.data.readers.sources import open_source, read_bytes

    manifest = read_manifest(decode(read_bytes(path), printable(path)), path, given)
    opened = run_all(partial(open_source, entry.path, entry.options) for entry in manifest.entries)
    parts = _read(opened, [entry.sharing for entry in manifest.entries])
    data = replace(_join(parts), name=manifest.name, credit=manifest.credit)
    return _of_one_material(data, [entry.options for entry in manifest.entries])


def _of_one_material(data: Experiment, options: list[Options]) -> Experiment:
    """What only all the files together can tell."""
    if any(one.pre_stretch for one in options) and all(curve.mode != "simple_shear" for curve in data.curves):
        raise InputError(
            f"{option('pre_stretch')} is for simple shear, which {data.name} lacks. Leave it out."
        )
    asked = {one.compressible for one in options} - {None}
    if len(asked) > 1:
        raise InputError(f"{data.name} is called both compressible and not. Say it once, for all files.")
    if notes := [note for note in _barrelling(data) if note not in data.notes]:
        data = replace(data, notes=(*data.notes, *notes))
    if asked:
        return replace(data, compressible=True in asked, incompressible=False in asked)
    if data.compressible or data.incompressible or not (found := volume.evidence(data.curves)):
        return data
    note = f"{found}, so the material is compressible."
    note += f" If fibres or an error cause that, add {option('compressible', False)}."
    note += f" {volume.doubt_of_unit(data.curves)}"
    return replace(data, compressible=True, notes=(*data.notes, note.strip()))


def _barrelling(data: Experiment) -> list[str]:
    return [
        f"By its lateral stretch, {curve.name!r} gains volume in compression, which no material does, so "
        "that is no sign of a foam. The specimen probably barrels: friction at the platens widens its "
        "middle, and also raises the stress."
        for curve in data.curves
        if volume.barrels(curve)
    ]


def _read(sources: list["Source"], sharings: list[Sharing]) -> list[Experiment]:
    """Sources that share an option are looked at together, since it may be meant for only some of them."""
    from cannzoo.data.readers.cleaning.signs import Neighbours

    pairs = list(zip(sources, sharings, strict=True))
    mixed = Mixed.among(c for source, sharing in pairs if sharing.units for c in source.columns())
    drafts = run_all(
        partial(source.drafts, mixed if sharing.units else Mixed.among(source.columns()))
        for source, sharing in pairs
    )
    records = [[draft.record for draft in own] for own in drafts]
    shared = Neighbours.among(
        record for own, sharing in zip(records, sharings, strict=True) if sharing.signs for record in own
    )
    readings = run_all(
        partial(source.read, own, shared if sharing.signs else Neighbours.among(own_records))
        for (source, sharing), own, own_records in zip(pairs, drafts, records, strict=True)
    )
    return [
        _experiment(source, own, sharing.curve)
        for (source, sharing), own in zip(pairs, readings, strict=True)
    ]


def _experiment(source: "Source", readings: list["Reading"], label: str) -> Experiment:
    """`label` names the source's curve, or goes before the names of several."""
    from cannzoo.data.readers.groups import with_specimen

    notes = list(dict.fromkeys(source.notes))
    names = _distinct([r.curve.name for r in readings], [r.curve.mode for r in readings])
    if label:
        alone = with_specimen(source.options.specimen, label)
        names = [f"{label}: {name}" for name in names] if len(names) > 1 else [alone]
    unit = next((reading.unit for reading in readings if reading.unit), "")
    curves: list[Curve] = []
    for name, reading in zip(names, readings, strict=True):
        curves += Experiment((replace(reading.curve, name=name),), reading.unit).to(unit).curves
        own_notes = [*reading.notes, *_conversion(reading.unit, unit)]
        notes += [f"{name}: {note}" if len(names) > 1 else note for note in own_notes]
    history = source.options.history if source.options.reads_history else "none"
    return Experiment(tuple(curves), unit, source.name, "", tuple(notes), source.says_compressible(), history)


def _join(parts: list[Experiment]) -> Experiment:
    if len(parts) == 1:
        return parts[0]
    unit = next((part.unit for part in parts if part.unit), "")
    curves = [curve for part in parts for curve in part.to(unit).curves]
    names = _distinct([curve.name for curve in curves], [part.name for part in parts for _ in part.curves])
    notes = [
        f"{part.name}: {note}" for part in parts for note in (*part.notes, *_conversion(part.unit, unit))
    ]
    return Experiment(
        tuple(replace(curve, name=name) for curve, name in zip(curves, names, strict=True)),
        unit,
        parts[0].name,
        "; ".join(dict.fromkeys(part.credit for part in parts if part.credit)),
        tuple(notes),
        compressible=any(part.compressible for part in parts),
        history=_joint_history(parts),
        incompressible=any(part.incompressible for part in parts),
    )


def _joint_history(parts: list[Experiment]) -> History:
    """Parts that were read as elastic give the whole no history, and take none from the other parts."""
    if asked := next((part.history for part in parts if part.history not in ("auto", "none")), None):
        return asked
    others = [curve for part in parts if part.history == "auto" for curve in part.curves]
    if all(part.history == "auto" for part in parts) or shows_history(others):
        return "auto"
    return "none"


def _conversion(source: str, target: str) -> list[str]:
    """The note on a change of unit, if there is one."""
    return [] if source in ("", target) else [f"Stress was converted from {source} to {target}."]


def _distinct(names: list[str], origins: list[str]) -> list[str]:
    """Tell equal names apart by where they come from, and failing that by a number."""
    counts, pairs = Counter(names), Counter(zip(names, origins, strict=True))
    names = [
        f"{name} ({origin})" if counts[name] > pairs[name, origin] else name
        for name, origin in zip(names, origins, strict=True)
    ]
    counts, seen, taken = Counter(names), Counter[str](), set(names)
    for index, name in enumerate(names):
        while counts[name] > 1 and names[index] in taken:
            seen[name] += 1
            names[index] = f"{name} {seen[name]}"
        taken.add(names[index])
    return names
