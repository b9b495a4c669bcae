import itertools

import numpy as np
import pytest
from PIL import Image

from vtlib import InputError
from vtlib.io import read_labels, write_labels
from vtlib.io.tracing import checked_regions

LABELS = np.zeros((30, 40), np.uint8)
LABELS[2:10, 5:25], LABELS[14:28, 6:26], LABELS[:, 31:] = 1, 2, 3


def indexed(indices, palette):
    image = Image.fromarray(indices).convert("P")
    image.putpalette(np.ravel(palette).tolist())
    return image


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(LABELS),
        Image.fromarray(LABELS.astype(np.uint16)),
        Image.fromarray(LABELS).convert("RGB"),
        Image.fromarray(LABELS).convert("RGBA"),
        Image.fromarray(LABELS).convert("LA"),
        indexed(LABELS, [(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255)]),
        indexed(LABELS, np.repeat([0, 85, 170, 255], 3)),
        indexed(3 - LABELS, np.repeat([3, 2, 1, 0], 3)),
    ],
)
def test_every_way_to_save_labels_reads_the_same(tmp_path, image):
    image.save(tmp_path / "a.png")
    assert np.array_equal(read_labels(tmp_path / "a.png"), LABELS)


def test_regions_survive_a_round_trip(tmp_path):
    write_labels(tmp_path / "a.png", checked_regions(LABELS, (30, 40), 3, "t"))
    assert np.array_equal(read_labels(tmp_path / "a.png"), LABELS)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (LABELS.T, "30 × 40 px, but the frames are 40 × 30"),
        (LABELS % 3, "empty posterior"),
        (LABELS * 85, "values 85, 170, 255"),
    ],
)
def test_a_wrong_tracing_is_named(labels, message):
    with pytest.raises(InputError, match=message):
        checked_regions(labels, (30, 40), 3, "t")


@pytest.mark.parametrize("order", list(itertools.permutations([1, 2, 3]))[1:])
def test_swapped_labels_are_refused(order):
    with pytest.raises(InputError, match="wrong places"):
        checked_regions(np.array([0, *order])[LABELS], (30, 40), 3, "t")


def test_a_coloured_or_broken_file_is_refused(tmp_path):
    Image.fromarray(np.dstack([k == LABELS for k in (1, 2, 3)]) * np.uint8(255)).save(
        tmp_path / "a.png"
    )
    with pytest.raises(InputError, match="in colour"):
        read_labels(tmp_path / "a.png")
    (tmp_path / "a.png").write_text("not a picture")
    with pytest.raises(InputError, match="not an image"):
        read_labels(tmp_path / "a.png")
