"""A specimen that recovers without load is told from grips that have left it behind."""

import numpy as np
import pandas as pd

from cannzoo import load_data


def unloaded(seconds_to_return):
    """Creep for 300 s, an unloading of 2 s, and then a return of the remaining strain without load."""
    time = np.r_[0:2:0.1, 2:300:2.0, 300:302:0.1, 302 + np.linspace(0, 5 * seconds_to_return, 150)]
    load = np.interp(time, [0, 2, 300, 302], [0, 1, 1, 0])
    set_strain = 0.12 * (1 - np.exp(-np.minimum(time, 300) / 60))
    strain = 0.25 * load + set_strain * np.exp(-np.maximum(time - 302, 0) / seconds_to_return)
    noise = np.random.default_rng(0).normal(0, 0.001, len(time))
    table = {"time [s]": time, "stretch": 1 + strain, "nominal_stress [MPa]": load + noise}
    return load_data(pd.DataFrame(table), mode="uniaxial", points="all")


def test_a_slow_recovery_is_kept_and_a_quick_return_is_slack():
    slow, quick = unloaded(60), unloaded(1)
    assert slow.curves[0].time[-1] == 602
    assert quick.curves[0].time[-1] < 303
    assert any("goes slack" in note for note in quick.notes)
