"""Tools for calling compiled material code as its solver would."""

import ctypes
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Argument = ArrayLike | bytes | ctypes.c_double
_TEXT_LENGTH = 80
# Where each entry of a symmetric tensor is in the order 11, 22, 33, 12, 23, 13, of FEBio and of the VUMAT.
CYCLIC_PLACES = np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2]])


class Returned(NamedTuple):
    """What an interface gave at one state, brought back to P [3, 3], and to whatever else it has."""

    P: np.ndarray
    W: float | None = None
    A: np.ndarray | None = None
    state: np.ndarray | None = None
    range_factor: float | None = None


def call(function: Callable[..., object], names: str, given: Mapping[str, Argument]) -> dict[str, np.ndarray]:
    """Pass the arguments `names` by reference, and return them. Those not `given` are arrays of zeros.

    Bytes are a Fortran text. A `c_double` alone is passed by value.
    """
    arrays = {name: np.zeros(128) for name in names.split()}
    by_value = {}
    for name, value in given.items():
        if isinstance(value, ctypes.c_double):
            by_value[name] = value
        elif isinstance(value, bytes):
            arrays[name] = np.array(list(value.ljust(_TEXT_LENGTH)), np.uint8)
        else:
            arrays[name] = np.array(value, np.intc if isinstance(value, int) else float, order="C")
    passed = (by_value.get(name, ctypes.c_void_p(array.ctypes.data)) for name, array in arrays.items())
    # Fortran passes the length of a text after the other arguments.
    function(*passed, ctypes.c_size_t(_TEXT_LENGTH))
    return arrays


def from_second_piola(F: np.ndarray, S: np.ndarray, D: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P and A at one F, from the second Piola–Kirchhoff stress S [3, 3] and D = ∂S/∂E [3, 3, 3, 3]."""
    return F @ S, np.einsum("im,kn,mjnl->ijkl", F, F, D) + np.einsum("ik,jl->ijkl", np.eye(3), S)


def unfolded(triangle: np.ndarray, size: int) -> np.ndarray:
    """The symmetric matrix whose upper triangle is stored by columns."""
    low, high = np.sort(np.indices((size, size)), axis=0)
    return triangle[low + high * (high + 1) // 2]
