"""The check of clear errors can fail."""

import numpy as np
import pytest

import covey
from covey._utils.arrays import group_rows
from covey._utils.vectors import first_copies

from errors import clear_errors


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: first_copies(np.zeros((3, 3), int)), "Buffer dtype mismatch"),
        (lambda: first_copies(np.zeros(3)), "wrong number of dimensions"),
        (lambda: group_rows(np.array([-5]), 1), "negative"),
        (lambda: int("X"), "invalid literal"),
    ],
)
def test_an_accident_is_not_clear(call, message):
    with pytest.raises(ValueError, match=message), clear_errors():
        call()


@pytest.mark.parametrize(
    "call", [lambda: covey.pdist([[np.nan]]), lambda: covey.pdist([[0], [1]], lambda u, v: -1)]
)
def test_a_raise_in_python_or_in_a_kernel_is(call):
    with clear_errors():
        call()
        pytest.fail("it should not succeed")
