"""The automatic choice of a model: find the symmetry, rank the candidates, and audit the best."""

from dataclasses import dataclass, field

from pydantic import Field

from cannzoo.checks import check, is_stable
from cannzoo.checks.physics import check_without_modes
from cannzoo.errors import InputError, option
from cannzoo.families.auto import candidates, contest, fibres, foams, isotropic
from cannzoo.families.auto.contest import Entry
from cannzoo.families.auto.runners_up import runners_up
from cannzoo.families.energy import Choice, EnergyFamily, OrientedOptions
from cannzoo.families.table import FAMILIES
from cannzoo.folder import Candidate
from cannzoo.text import percent
from cannzoo.training.job import Job
from cannzoo.training.rows import Rows
from cannzoo.training.symmetry import find_symmetry
from cannzoo.training.trained import Trained


class AutoOptions(OrientedOptions):
    among: str | list[str] | None = Field(default=None, description="the names of families or groups")


@dataclass(frozen=True)
class Auto(EnergyFamily):
    options: AutoOptions = field(default_factory=AutoOptions)

    @property
    def subject(self) -> str:
        return f"auto: name a {option('model')}"

    @property
    def takes_expectations(self) -> bool:
        """Each candidate takes them by itself."""
        return False

    def fits_volume(self, compressible: bool) -> bool:
        """Candidates that are all foams say, as the data may, that the material is one."""
        among = [] if self.options.among is None else candidates.family_names(self.options.among)
        return compressible or bool(among and all(FAMILIES[name].compressible for name in among))

    def train(self, rows: Rows, job: Job) -> Trained:
        winner = self._ranked(rows, job)[0][0]
        assert winner.trained is not None
        return winner.trained

    def choose(self, rows: Rows, job: Job) -> Choice:
        entries, finding = self._ranked(rows, job)
        winner = entries[0]
        assert winner.trained is not None
        if not job.shows_rivals:
            return Choice(winner.trained, winner.family.name)
        # A bad point would be scored in the fold that leaves it out.
        sound = winner.trained.rows.counted[: len(rows)]
        # With fibres the folds would take several times as long as the fit, and they decide nothing.
        if winner.family.symmetry == "isotropic":
            winner.validate(rows if sound[rows.counted].all() else rows.only(sound), job)
        lines = [_line(entry, winner) for entry in entries]
        reason = " ".join(filter(None, [finding, _reason(entries)]))
        return Choice(winner.trained, winner.family.name, lines, reason, runners_up(entries))

    def _ranked(self, rows: Rows, job: Job) -> tuple[list[Entry], str]:
        """The entries with the winner first, and a sentence on the symmetry if that was looked for."""
        self.options.require_compatible()
        entries, finding = (self._foams(rows, job), "") if rows.compressible else self._solids(rows, job)
        for entry in entries:
            if not entry.fault and self._passes(
                entry, has_fallback=any(one.family.name in candidates.FLEXIBLE for one in entries)
            ):
                return [entry, *(other for other in entries if other is not entry)], finding
        causes = {entry.cause or f"It is {entry.fault}.": entry.family.label for entry in reversed(entries)}
        faults = " ".join(f"{label}: {cause}" for cause, label in reversed(causes.items()))
        raise InputError(
            f"No candidate is stable and usable. {faults} Check the data, or widen {option('among')}."
        )

    def _foams(self, rows: Rows, job: Job) -> list[Entry]:
        if self.options.symmetry not in (None, "isotropic") or self.options.fibre_angle is not None:
            raise InputError(
                "These data are of a compressible material, and compressible models have no fibres. "
                f"Leave out {option('symmetry')} and {option('fibre_angle')}."
            )
        job.progress("Fitting the foam")
        families = candidates.for_foams(self.options.among, self.options.prior)
        flexible = next((family for family in families if family.name in candidates.FLEXIBLE), None)
        return foams.ranked(flexible, [family for family in families if family is not flexible], rows, job)

    def _solids(self, rows: Rows, job: Job) -> tuple[list[Entry], str]:
        symmetry, finding = self.options.symmetry, ""
        if symmetry is None:
            symmetry, finding = find_symmetry(rows, self.options.fibre_angle, job)
        settings = {
            "symmetry": symmetry,
            "fibre_angle": self.options.fibre_angle,
            "prior": self.options.prior,
        }
        if not (families := candidates.families(self.options.among, settings)):
            raise InputError(
                f"None of {self.options.among} is {symmetry}. {finding} "
                f"Widen {option('among')}, or give another {option('symmetry')}."
            )
        if self.options.prior == "none" or (symmetry != "isotropic" and self.options.among is not None):
            entries = contest.by_left_out_error(families, rows, job)
        elif symmetry != "isotropic":
            job.progress("Fitting under the prior for tissue")
            entries = fibres.ranked(families[-1], families[:-1], rows, job)
        else:
            job.progress("Fitting under the prior")
            flexible = next((family for family in families if family.name in candidates.FLEXIBLE), None)
            others = [family for family in families if family is not flexible]
            entries = isotropic.ranked(flexible, others, self.options.among is None, rows, job)
        return entries, finding

    @staticmethod
    def _passes(entry: Entry, has_fallback: bool) -> bool:
        """The audit has the last word. A flexible family is stable past the data, so its rivals must be.

        The laws of foams were weighed against that when they were ranked.
        """
        assert entry.trained is not None
        if entry.family.name in candidates.FLEXIBLE:
            return True
        model = entry.trained.model
        checked = entry.trained.rows.checked_range(model)
        is_foam = entry.trained.rows.compressible
        if has_fallback and not is_foam and not is_stable(model, checked.scaled(2)):
            entry.fault = "unstable past the data"
            return False
        # A foam's note names the modes in which it turns unstable.
        audit = check(model, checked) if is_foam else check_without_modes(model, checked)
        if not audit.passed:
            entry.fault, entry.cause = "fails the checks", audit.verdict
        elif is_foam:
            entry.trained = foams.with_stable_range(entry.trained, audit)
        return not entry.fault


def _line(entry: Entry, winner: Entry) -> Candidate:
    trained = entry.trained
    stable = True if entry is winner else False if entry.fault in contest.UNSTABLE else None
    return Candidate(
        family=entry.family.label,
        symmetry=entry.family.symmetry,
        weights=round(trained.freedom) if trained else 0,
        fitted_error=trained.error if trained else None,
        validated_error=entry.validated,
        stable=stable,
        verdict="chosen" if entry is winner else entry.fault,
    )


def _reason(entries: list[Entry]) -> str:
    winner, *others = entries
    assert winner.trained is not None
    errors = f"It errs by {percent(winner.trained.error)} on the fitted data"
    if winner.validated is not None:
        left_out = "the left-out ends of the curves" if winner.trained.rows.compressible else "left-out data"
        errors += f" and {percent(winner.validated)} on {left_out}"
    if winner.family.name in candidates.FLEXIBLE and others:
        why = "no other candidate fits as well and is plausible elsewhere"
    elif winner.family.name in candidates.FLEXIBLE:
        why = "it is stable at any strain, and no simpler law was tried"
    elif flexible := [other.family.name for other in others if other.family.name in candidates.FLEXIBLE]:
        elsewhere = "agrees with it" if winner.family.symmetry == "isotropic" else "does not explode"
        why = f"it explains the data as well as {flexible[0]}, and {elsewhere} elsewhere"
    else:
        why = f"it ranks first of the {sum(not entry.fault for entry in entries)} candidates that can be used"
    return f"{winner.family.label} is chosen: {why}. {errors}."
