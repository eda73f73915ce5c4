import numpy as np
import pytest
from keras import ops
from scipy import sparse
from scipy.spatial.distance import cdist

from deepcluster_core import RunError
from deepcluster_core.toolkit import centre_and_spread, numpy_ops, principal_axes, squared_distances, unit_length
from helpers import array, tensor

pytestmark = pytest.mark.usefixtures("exact_products")

A, B = np.random.default_rng(0).normal(size=(2, 6, 3)).astype("f4")
POSITIVE = A.T @ A + np.eye(3, dtype="f4")


def test_squared_distances_are_scipys_for_arrays_and_tensors():
    for ours in squared_distances(A, B[:4]), array(squared_distances(tensor(A), tensor(B[:4]), ops)):
        np.testing.assert_allclose(ours, cdist(A, B[:4], "sqeuclidean"), atol=1e-4)
    np.testing.assert_allclose(squared_distances(A), cdist(A, A, "sqeuclidean"), atol=1e-4)


def test_unit_length_leaves_a_row_of_zeros():
    assert unit_length(np.array([[3.0, 4], [0, 0]])).tolist() == [[0.6, 0.8], [0, 0]]


def test_the_spread_is_one_deviation_for_all_dimensions():
    centre, spread = centre_and_spread(A)
    np.testing.assert_allclose([*centre, spread], [*A.mean(axis=0), np.sqrt(A.var(axis=0).mean())], atol=1e-6)
    with pytest.raises(RunError, match="collapsed"):
        centre_and_spread(np.ones((5, 2)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("centred", [True, False])
def test_principal_axes_are_the_singular_vectors(form, centred):
    x = np.random.default_rng(0).normal(size=(50, 5)) * [5, 4, 3, 2, 1] + 2
    expected = np.linalg.svd(x - x.mean(axis=0) if centred else x)[2][:2]
    np.testing.assert_allclose(abs(expected @ principal_axes(form(x), 2, centred)), np.eye(2), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("relu", [A], {}),
        ("softmax", [500 * A], {}),
        ("log_softmax", [500 * A], {"axis": 0}),
        ("logsumexp", [500 * A], {"axis": 1}),
        ("one_hot", [np.array([2, 0]), 4], {}),
        ("inv", [POSITIVE], {}),
        ("cholesky", [POSITIVE], {}),
        ("solve_triangular", [np.tril(POSITIVE), B.T], {"lower": True}),
        ("cast", [A, "int32"], {}),
        ("square", [A], {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_numpy_gives_what_keras_gives(name, arguments, options):
    ours, theirs = (getattr(library, name)(*arguments, **options) for library in (numpy_ops, ops))
    np.testing.assert_allclose(ours, array(theirs), atol=1e-3)
