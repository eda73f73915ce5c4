from types import SimpleNamespace

import pytest
from dcluster_dkm import SoftKmeans

from deepcluster_core import load_keras
from deepcluster_core.testing import check_components


def test_it_conforms():
    check_components(SoftKmeans)


@pytest.mark.parametrize(("sharpness", "expected"), [(0, 2.5), (1, 1.142278), (1000, 1)])
def test_it_runs_from_the_mean_distance_to_the_least(sharpness, expected):
    load_keras()
    from keras import ops

    model = SimpleNamespace(prior=SimpleNamespace(distances=lambda z: ops.convert_to_tensor([[1.0, 4.0]])))
    values = SoftKmeans(sharpness=sharpness).values(model, SimpleNamespace(codes=lambda model: None))
    assert float(values[0]) == pytest.approx(expected, abs=1e-5)
