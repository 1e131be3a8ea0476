"""Every tuned constant of the default. scripts/sensitivity.py shows what each is worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Misfit is smooth, so each series holds this many independent values of it, however many rows it has.
    segments: int = 12
    # The relative error that is presumed until the residuals tell it. It counts as one residual.
    presumed_error: float = 0.01
    # From about this logarithmic strain on, misfit is always judged relative to the stress.
    working_strain: float = 0.2
    # The relative error with which each segment of a specimen's curve tells of the material's other modes.
    specimen_error: float = 0.08
    # The relative standard deviation of one specimen's stiffness from the next one's.
    specimen_scale: float = 0.1
    # The relative change of those modes that weighs as much as one standard deviation of the data.
    flexibility: float = 0.3
    # Added to the prior's standard deviation of each logarithmic weight, for materials unlike its examples.
    widening: float = 0.5
    # A bad point is further off than any is in all but this share of clean fits, and off by this share.
    false_alarm: float = 0.003
    outlier_share: float = 0.1
    # The relative standard deviation that is gained per further reach past the measured strain.
    extrapolation: float = 0.4
    # The standard deviation of a test's zero of strain. For tests to a smaller strain than 1, it is a share.
    slack: float = 0.01

    # The least standard deviation of ln(stress) with which the prior holds another family past the reach.
    law_extrapolation: float = 1.0
    # A law explains the data as well as `ckan` if its residuals have at most this many times the variance.
    as_well: float = 1.1
    # To twice the data's strain, such a law has at most this many times the stress of `ckan`.
    stiffening: float = 1.5
    # At this many times the expected stress, that of any other family is absurd.
    absurd: float = 3.0
    # Without a prior, a candidate is dropped if its fitted error exceeds the best by this much.
    worse_fit: float = 0.1

    # With fibres. The stress that the prior expects of the matrix and of fibres across the plane,
    # as shares of that of fibres in the plane, and the relative spread of each.
    matrix_share: float = 0.4
    across_share: float = 0.05
    tissue_spread: float = 1.0
    # The fibres' mean is this much smaller, so that a family which no test strains stays weak.
    fibre_mean: float = 0.1
    # The least relative error with which each segment of a curve tells of the other directions.
    tissue_error: float = 0.03
    # The relative change of one probe's stress that weighs as much as one standard deviation of the data.
    tissue_flexibility: float = 0.5
    # A probe counts less if it is nearer to a measured state than this share of its strain.
    near: float = 0.4
    # The weight of the relative errors, which are those of the toe, beside that of R².
    toe_weight: float = 0.03
    # Further terms are sought for this many rounds, until the error is the noise or this share of the spread.
    search_rounds: int = 60
    close_enough: float = 0.008
    # Their stress rises over this share of the measured strain.
    ramp_length: float = 0.2
    # The share of its prior deviation that a weight keeps in the band when the data press it to zero.
    room: float = 0.3
    # The relative standard deviation of a stress as far from any measured state as from rest.
    tissue_disagreement: float = 3.0
    # The relative error below which a difference between directions counts for nothing.
    direction_error: float = 0.03
    # The fall of χ² that shows a preferred direction, a second family or an oblique axis.
    evidence: float = 6.0
    # Where `ckan` leaves a systematic error of more than this, no classical law with fibres is tried.
    law_error: float = 0.05
    # Terms are dropped until the sum of squares has grown by this share.
    pruning: float = 0.005
    # The largest relative standard deviation by which the curves of one tissue disagree in stiffness.
    curve_scale: float = 0.15
