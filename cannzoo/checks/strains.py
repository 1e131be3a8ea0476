"""Whether the strains of a finite-element run stay in a model's checked range."""

from dataclasses import asdict, dataclass
from itertools import permutations
from typing import Any

import numpy as np

from cannzoo import devices, notebook
from cannzoo.checks.curve_laws import checked_material
from cannzoo.checks.tested_range import TestedRange
from cannzoo.data.strain_field import FieldSource, StrainField, load_strain_field
from cannzoo.errors import InputError
from cannzoo.folder import Card, ModelLike, resolve
from cannzoo.folder.band import Band
from cannzoo.mechanics import Loads
from cannzoo.models import CurveLaw, CurveLawSet, Hyperelastic, elastic_part
from cannzoo.text import percent, table

# A state is outside past this factor. The range itself is known no better.
EDGE = 1.002
_LISTED, _BAND_SAMPLES = 5, 200
_LARGE_DILATATION = 0.05


@dataclass(frozen=True)
class Spot:
    """One state: where it is, its range factor, its principal stretches and the band there, if there is one.

    `band` is half the width of the 90 % band of the stress, as a share of the stress.
    """

    place: str
    factor: float
    stretches: tuple[float, ...]
    band: float | None

    @property
    def cells(self) -> list[str]:
        stretches = ", ".join(f"{stretch:.4g}" for stretch in self.stretches)
        band = "–" if self.band is None else f"± {percent(self.band)}"
        return [self.place, f"{self.factor:.2f}", stretches, band]


@dataclass(frozen=True, eq=False)
class StrainCheck:
    """How far a run goes past the checked range.

    `factors` [n] holds each state's range factor, which is 1 on the range's edge. `share_of_points` is that
    of the integration points which are outside at some time, where the file names its elements. `first_time`
    is when a state is first outside. `furthest` lists the worst states, each of another element.
    `typical_band` is the median of `Spot.band` outside the range.
    """

    factors: np.ndarray
    share_of_points: float | None
    first_time: float | None
    furthest: list[Spot]
    typical_band: float | None
    notes: list[str]

    COLUMNS = ("Furthest states", "Range factor", "Principal stretches", "90 % band of the stress")

    @property
    def outside(self) -> int:
        """How many states lie outside the checked range."""
        return int(np.sum(self.factors > EDGE))

    @property
    def share(self) -> float:
        """The share of the states that lie outside the checked range."""
        return self.outside / len(self.factors)

    @property
    def largest_factor(self) -> float:
        return float(self.factors.max())

    @property
    def verdict(self) -> str:
        count, factor = len(self.factors), f"{self.largest_factor:.2f} times the range's logarithmic strain"
        if not self.outside:
            return f"All {count:,} states lie in the checked range. The furthest reaches {factor}."
        sentences = [
            f"{self.outside:,} of {count:,} states ({percent(self.share)}) lie outside the checked range, "
            f"by up to {factor}."
        ]
        if self.share_of_points is not None and self.first_time is not None:
            share = percent(self.share_of_points)
            sentences.append(f"{share} of the points leave it, the first at time {self.first_time:g}.")
        if self.typical_band is not None:
            sentences.append(f"Outside it, the stress is typically known to ± {percent(self.typical_band)}.")
        return "\n".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, without each state's factor."""
        names = ("verdict", "outside", "share", "share_of_points", "first_time", "largest_factor")
        return {
            "states": len(self.factors),
            **{name: getattr(self, name) for name in (*names, "typical_band", "notes")},
            "furthest": [asdict(spot) for spot in self.furthest],
        }

    def __str__(self) -> str:
        rows = table(self.COLUMNS, [spot.cells for spot in self.furthest])
        notes = "\n".join(f"note: {note}" for note in self.notes)
        return "\n\n".join([self.verdict, rows, notes]).rstrip()

    def _repr_html_(self) -> str:
        rows = notebook.table(self.COLUMNS, [spot.cells for spot in self.furthest])
        return notebook.paragraph(self.verdict) + rows + "".join(map(notebook.paragraph, self.notes))


@devices.on_cpu
def check_strains(
    model: ModelLike, strains: FieldSource | StrainField, tested_range: TestedRange | None = None
) -> StrainCheck:
    """Compare a run's strains with the checked range, by default that in the model's card.

    `strains` is CalculiX's `.dat` file, a table with the columns F11 to F33, or an array F [..., 3, 3]. With
    fibres, they must be given in the material's axes.
    """
    model = resolve(model)
    if isinstance(model, CurveLawSet):
        raise InputError("This is a set of laws, and a run uses one of them. Give that law's subfolder.")
    model = checked_material(model) if isinstance(model, CurveLaw) else model
    checked = tested_range or TestedRange.required(model)
    field = strains if isinstance(strains, StrainField) else load_strain_field(strains)
    factors = checked.factor(field.F)
    outside = factors > EDGE
    furthest = _furthest(field, factors)
    sampled = np.flatnonzero(outside)[:: 1 + outside.sum() // _BAND_SAMPLES]
    band = Card.parse(model.card).band
    widths = _half_widths(elastic_part(model), band, field.F[np.concatenate([furthest, sampled])])
    known = [width for width in widths[len(furthest) :] if width is not None]
    spots = [
        Spot(field.place(row), float(factors[row]), tuple(np.linalg.svdvals(field.F[row]).tolist()), width)
        for row, width in zip(furthest, widths, strict=False)
    ]
    notes = [*field.notes, *_notes(elastic_part(model), field)]
    if not band:
        notes.append("This model has no band, so nothing is known of its error outside the range.")
    return StrainCheck(
        factors,
        _share_of_points(field, outside),
        _first_time(field, outside),
        spots,
        float(np.median(known)) if known else None,
        notes,
    )


def _furthest(field: StrainField, factors: np.ndarray) -> np.ndarray:
    """The rows of the worst states, each of another element."""
    elements = field.places["element"].to_numpy() if "element" in field.places else np.arange(len(factors))
    rows: list[int] = []
    left = factors.copy()
    while len(rows) < _LISTED and left.max() > -np.inf:
        rows.append(int(left.argmax()))
        left[elements == elements[rows[-1]]] = left[rows[-1]] = -np.inf
    return np.array(rows)


def _share_of_points(field: StrainField, outside: np.ndarray) -> float | None:
    if "element" not in field.places:
        return None
    points = field.places.filter(["element", "point"])
    return len(points[outside].drop_duplicates()) / len(points.drop_duplicates())


def _first_time(field: StrainField, outside: np.ndarray) -> float | None:
    first = field.places["time"][outside].min() if "time" in field.places else np.nan
    return float(first) if np.isfinite(first) else None


def _half_widths(model: Hyperelastic, band: Band | None, F: np.ndarray) -> list[float | None]:
    """Half the band's width at F [n, 3, 3], as a share of the stress that a test would read there.

    That is the largest difference of the principal Cauchy stresses, or the largest of a foam's.
    """
    if not band:
        return [None] * len(F)
    if not model.compressible:
        F = F / np.cbrt(np.linalg.det(F))[:, None, None]
    images = F[None]
    if model.symmetry == "isotropic":
        # A band may know a test only along the axes on which it was run.
        images = np.linalg.svdvals(F)[:, list(permutations(range(3)))].swapaxes(0, 1)[..., None] * np.eye(3)
    F = images.reshape(-1, 3, 3)
    with np.errstate(all="ignore"):
        stresses, axes = np.linalg.eigh(np.nan_to_num(model.stress(F, "cauchy"), posinf=0, neginf=0))
        shares = np.eye(3)[np.abs(stresses).argmax(1)] if model.compressible else np.array([[-1, 0, 1]])
        reading = axes * shares[:, None] @ axes.mT @ F / np.linalg.det(F)[:, None, None]
        stress = np.sum(shares * stresses, axis=1)
        low, high = band.edges(Loads.imposed(F, reading), stress)
        size = np.abs(stress)
        widths = np.where(size > 1e-9 * model.output_scale, (high - low) / (2 * size), np.nan)
    least = widths.reshape(len(images), -1).min(0)
    return [float(width) if np.isfinite(width) else None for width in least]


def _notes(model: Hyperelastic, field: StrainField) -> list[str]:
    notes = []
    if model.symmetry != "isotropic" and not field.oriented:
        notes.append(
            "Strains that name no orientation were taken to be along the material's axes. If the section has "
            "an *ORIENTATION, print them without GLOBAL=YES."
        )
    if not model.compressible and (change := np.abs(np.linalg.det(field.F) - 1).max()) > _LARGE_DILATATION:
        notes.append(
            f"The volume changes by up to {percent(change)}. The range of an incompressible model holds only "
            "the change of shape, so look at the bulk modulus and at the mesh there."
        )
    return notes
