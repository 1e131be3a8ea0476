"""Loops are joined only where each entry is ready when it is read."""

from cannzoo.codegen.loops import ARITHMETIC, CALL, SUM, Statement, fused, temporaries, without_indices

EIGHT = range(8)


def variables(blocks):
    return [[statement.variable for statement in block] for block in blocks]


def test_independent_sums_share_a_loop_and_their_reader_waits():
    blocks = fused(
        [
            Statement("v1[i] = x[0]*w1[i];", "v1", ARITHMETIC, EIGHT),
            Statement("t1 = 0;", "t1"),
            Statement("t1 = t1 + v1[i];", "t1", SUM, EIGHT),
            Statement("v2[i] = v1[i]*v1[i];", "v2", ARITHMETIC, EIGHT),
            Statement("t2 = 0;", "t2"),
            Statement("t2 = t2 + v2[i];", "t2", SUM, EIGHT),
            Statement("t3 = 0;", "t3"),
            Statement("t3 = t3 + t2*v1[i];", "t3", SUM, EIGHT),
        ]
    )
    assert variables(blocks) == [["t1", "t2", "t3"], ["v1", "v2"], ["t1", "t2"], ["t3"]]


def test_a_vector_is_stored_if_another_loop_or_another_entry_reads_it():
    blocks = fused(
        [
            Statement("v1(i) = x(0)*w1(i)", "v1", ARITHMETIC, EIGHT),
            Statement("v2(i) = v1(i)*v1(i)", "v2", ARITHMETIC, EIGHT),
            Statement("v3(i) = v1(i) + v2(7)", "v3", ARITHMETIC, range(4)),
            Statement("v11(i) = v3(i) + 1", "v11", ARITHMETIC, range(4)),
            Statement("v4(i) = v11(i)*v11(i)", "v4", ARITHMETIC, range(4)),
            Statement("g(i) = exp(v4(i))", "g", CALL, range(4)),
        ]
    )
    assert variables(blocks) == [["v1", "v2"], ["v3", "v11", "v4"], ["g"]]
    assert temporaries(blocks) == {"v3", "v11"}
    assert without_indices("v11(i) = v1(i)*w1_v11(i)", {"v11"}) == "v11 = v1(i)*w1_v11(i)"
