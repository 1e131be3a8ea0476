"""`expected.csv` holds every increment, whether or not there is a compiler."""

import numpy as np
import pandas as pd
import pytest

from cannzoo.export import export
from tests.cards.materials import LAWS

from .materials import fitted_to, history


def expected(model, to, folder):
    written = export(model, to, folder, allow_unstable=True)
    return written.material, pd.read_csv(folder / "expected.csv")


def test_stiff_fibres_find_a_balance_at_every_increment(tmp_path):
    model = fitted_to(LAWS["two aligned"](), uniaxial=2, equibiaxial=1.5)
    _, rows = expected(model, "card", tmp_path / "out")
    assert rows.groupby("deck").size().to_dict() == {"uniaxial": 20, "shear": 20}
    pulled = rows[rows.deck == "uniaxial"]
    F = pulled[["F11", "F22", "F33"]].to_numpy()[:, None] * np.eye(3)
    # The pressure drops out of the differences, and so both free faces bear the same stress.
    first, second, third = np.einsum("nii->in", model.stress(F, "cauchy"))
    np.testing.assert_allclose(first - third, pulled.S11, rtol=1e-5)
    np.testing.assert_array_less(np.abs(second - third), 1e-5 * pulled.S11)


@pytest.mark.slow
def test_compiled_code_only_speeds_up_the_model_s_own_result(compilers, tmp_path, monkeypatch):
    model = history("softening")
    material, quick = expected(model, "c", tmp_path / "compiled")
    monkeypatch.setenv("CC", "no-such-compiler")
    plain, slow = expected(model, "c", tmp_path / "plain")
    assert material.compiled and not plain.compiled
    assert material.header == plain.header
    pd.testing.assert_frame_equal(quick, slow, rtol=1e-8, atol=1e-9)
