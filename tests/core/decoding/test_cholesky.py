import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroweft.decoding.cholesky import factorised, inverted, scatter_of
from neuroweft.tasks import finish


@settings(max_examples=25)
@given(st.integers(1, 200), st.integers(1, 3))
def test_blocks_give_what_lapack_gives(size, windows):
    rng = np.random.default_rng(size)
    tall, rows = rng.normal(size=(windows, size + 9, size)), rng.normal(size=(windows, 4, size))
    inverse = np.linalg.inv(np.linalg.cholesky(tall.mT @ tall))
    factor = finish(factorised(finish(scatter_of(tall))))
    assert np.allclose(finish(factor.inverse()), inverse.mT)
    assert np.allclose(finish(inverted(tall.mT @ tall)), inverse.mT @ inverse)
    assert np.allclose(factor.divide(rows), rows @ inverse.mT)
    assert np.allclose(factor.divide_back(rows), rows @ inverse)
