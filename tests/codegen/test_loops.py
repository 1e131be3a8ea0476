"""Long vectors, which are padded and share loops, in compiled code against the models."""

import shutil

import numpy as np
import pytest
import tensorflow as tf

from cannzoo.codegen import compiling, source
from cannzoo.codegen import expressions as ex
from cannzoo.codegen.listing import Program
from cannzoo.codegen.routines import Routine
from cannzoo.layers import Energy, FoamNetwork
from cannzoo.mechanics.volumetric import Volumetric
from cannzoo.models import Hyperelastic
from tests.codegen.test_listing import assert_both_agree


@pytest.mark.parametrize("size", [pytest.param(9, marks=pytest.mark.slow), 35])
def test_padding_adds_nothing_and_stays_finite(size, tmp_path, compilers):
    """A zero in the padding would be divided by, and one unit too many would show in the stress."""
    rng = np.random.default_rng(size)
    first, second, matrix = (rng.uniform(0.1, 0.3, shape) for shape in (2 * size, 2 * size, (size, size)))

    class Wide(Energy):
        def call(self, features):
            both = features.I1[:, None] * first + features.I2[:, None] * second
            ratio = tf.nn.softplus(both[:, :size]) / tf.math.log(1 + both[:, size:])
            return tf.reduce_sum(tf.sqrt(ratio @ matrix)[:, 1:], 1) + tf.reduce_sum(tf.sigmoid(ratio), 1)

    assert_both_agree(Hyperelastic(Wide()), tmp_path)


def test_arithmetic_shares_a_loop_and_stores_only_its_result():
    z = ex.inputs("x", 1)[0] * ex.table(np.arange(10.0)) + 1
    square = z * z
    body = source.Body(Routine("f", "", {"x": 1}, {"y": [ex.total(square * square, 10)]}), source.C)
    assert list(body.vectors.values()) == [12]
    assert sum(statement.startswith("for") for statement in body.statements) == 1


def test_the_c_of_a_wide_layer_links_inside_a_cpp_namespace(tmp_path, compilers):
    """That is where MFront puts it, and there a declaration of a library function may name a new one."""
    if not shutil.which("c++"):
        pytest.skip("needs a C++ compiler")
    code = Program(Hyperelastic(FoamNetwork()), 1.0, Volumetric(1.0)).c()
    (path := tmp_path / "material.cpp").write_text(
        f"#include <cmath>\n#include <math.h>\nnamespace own {{\n{code}}}\n"
    )
    assert compiling.load(path).cannzoo_material
