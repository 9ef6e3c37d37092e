import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from atlas_dash.colours import AVERAGE, NO_ESTIMATE, PAIRS, STOPS, as_hex, rgb


def hex_colours(*arguments):
    return as_hex(rgb(*arguments))


def test_stops_are_evenly_spaced_in_log_ratio_and_flat_beyond():
    assert hex_colours(1.5 ** np.linspace(-1, 1, 5)) == list(STOPS)
    assert hex_colours([0, 0.1, 9, np.inf]) == [STOPS[0], STOPS[0], STOPS[-1], STOPS[-1]]


def test_shading_keeps_a_share_equal_to_the_confidence_below_the_threshold():
    # A quarter of (215, 25, 28) and three quarters of (255, 255, 191), by hand.
    assert rgb(2, 0.25).tolist() == [[245, 198, 150]]
    assert hex_colours([2, 2, 2], [0, 0.6, 1]) == [AVERAGE, STOPS[-1], STOPS[-1]]
    assert hex_colours(2, 0.599) != [STOPS[-1]]


@settings(derandomize=True, deadline=None)
@given(st.floats(0.01, 100), st.floats(0, 1))
def test_a_shaded_colour_lies_between_its_own_and_the_average(ratio, confidence):
    ends = np.vstack([rgb(ratio), rgb(1)])
    shaded = rgb(ratio, confidence)[0]
    assert (ends.min(axis=0) <= shaded).all() and (shaded <= ends.max(axis=0)).all()
    assert hex_colours([np.nan, ratio], [np.nan, confidence]).count(NO_ESTIMATE) == 1


@pytest.mark.parametrize(
    "eye",
    [  # Machado, Oliveira and Fernandes (2009): normal, protanopia and deuteranopia, on linear light
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ],
)
def test_the_nine_colours_of_two_maps_differ_for_colour_blind_readers(eye):
    light = (np.array([list(bytes.fromhex(one[1:])) for row in PAIRS for one in row]) / 255) ** 2.2
    to_xyz = np.array([[0.434, 0.376, 0.19], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
    x, y, z = np.cbrt(to_xyz @ np.clip(eye @ light.T, 0, 1))
    assert pdist(np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])).min() > 15
