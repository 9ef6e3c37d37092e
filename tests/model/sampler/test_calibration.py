import pytest

from tests.validation.calibration import FAULTS, KINDS, LEVEL, calibrate


@pytest.mark.parametrize("likelihood", KINDS)
def test_ranks_are_uniform(likelihood):
    assert calibrate(likelihood, areas=20, repeats=60)["p"] > LEVEL


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault):
    assert calibrate("ranges", areas=20, repeats=25, fault=fault)["p"] < LEVEL
