import numpy as np
import pytest

from deepcluster_core.toolkit import as_image, is_grey_or_rgb, is_image, plain_label, sheet_figure


@pytest.mark.parametrize(
    ("shape", "image", "can_be_shown"),
    [
        ((28, 28), (28, 28, 1), True),
        ((784,), (28, 28, 1), True),
        ((1, 9, 7, 3), (9, 7, 3), True),
        ((9, 7, 6), (9, 7, 6), False),
        ((49,), None, False),
        ((1, 500), None, False),
        ((3, 32, 32), None, False),
        ((9, 9, 9, 9), None, False),
    ],
    ids=str,
)
def test_what_is_an_image(shape, image, can_be_shown):
    assert (as_image(shape) if is_image(shape) else None) == image
    assert is_grey_or_rgb(shape) == can_be_shown


def test_a_sheet_puts_each_image_in_its_place():
    grid = np.random.default_rng(0).random((2, 3, 4, 5))
    drawn = sheet_figure(grid, "title").axes[0].images[0].get_array()
    assert drawn.shape == (10, 18) and np.allclose(drawn[5:9, 12:17], grid[1, 2])


def test_a_label_is_short_and_no_formula():
    assert plain_label("$x^$") == r"\$x^\$" and len(plain_label("a" * 99)) == 24
