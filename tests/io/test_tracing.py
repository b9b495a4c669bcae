import itertools
import zipfile

import nrrd
import numpy as np
import pytest
import roifile
import scipy.io
from PIL import Image

from vtlib import InputError
from vtlib.io import read_mask, write_labels
from vtlib.io.tracing import checked_regions, filled, labels_of, read_tracing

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
    assert np.array_equal(read_mask(tmp_path / "a.png"), LABELS)


def test_regions_survive_a_round_trip(tmp_path):
    write_labels(tmp_path / "a.png", checked_regions(LABELS, (30, 40), 3, "t"))
    assert np.array_equal(read_mask(tmp_path / "a.png"), LABELS)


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
        read_mask(tmp_path / "a.png")
    (tmp_path / "a.png").write_text("not a picture")
    with pytest.raises(InputError, match="not an image"):
        read_mask(tmp_path / "a.png")


BOXES = {
    "Superior": (5, 2, 25, 10),
    "inferior region": (6, 14, 26, 28),
    "posterior": (31, 0, 40, 30),
}


def corners(box):
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


@pytest.mark.parametrize(("kind", "shift"), [("POLYGON", 0), ("FREEHAND", 0), ("POLYLINE", -0.5)])
def test_imagej_areas_and_lines_land_on_the_same_pixels(tmp_path, kind, shift):
    rois = [
        roifile.ImagejRoi.frompoints(corners(b) + shift, name=n) for n, b in reversed(BOXES.items())
    ]
    for roi in rois:
        roi.roitype = roifile.ROI_TYPE[kind]
    roifile.roiwrite(tmp_path / "RoiSet.zip", rois)
    regions = read_tracing(tmp_path / "RoiSet.zip", LABELS.shape, 0)
    assert np.array_equal(labels_of(regions), LABELS)
    assert regions[0, 5, 4:6].tolist() == [0.25, 0.75]


def test_slicer_layers_and_offsets(tmp_path):
    layers = np.array([LABELS == 2, 2 * (LABELS == 3) + (LABELS == 1)], np.uint8)[:, :, 5:]
    header = {
        "Segmentation_ReferenceImageExtentOffset": "5 0 7",
        "kinds": ["list", *["domain"] * 3],
    }
    for n, (name, layer, value) in enumerate(
        [("posterior", 1, 2), ("inferior", 0, 1), ("superior", 1, 1)]
    ):
        header |= {
            f"Segment{n}_{k}": str(v)
            for k, v in {"ID": n, "Name": name, "Layer": layer, "LabelValue": value}.items()
        }
    nrrd.write(str(tmp_path / "a.seg.nrrd"), layers.transpose(0, 2, 1)[..., None], header)
    assert np.array_equal(labels_of(read_tracing(tmp_path / "a.seg.nrrd", LABELS.shape, 7)), LABELS)
    with pytest.raises(InputError, match="reaches beyond"):
        read_tracing(tmp_path / "a.seg.nrrd", (20, 20), 7)


@pytest.mark.parametrize(
    "content",
    [
        {"labels": LABELS},
        {f"mask{n}": n == LABELS for n in (1, 2, 3)},
        {
            "masks": np.array(
                [(0 * LABELS,) * 3, tuple(n == LABELS for n in (1, 2, 3))],
                [(f"mask{n}", "O") for n in (1, 2, 3)],
            )
        },
        {f"contour{n}": corners(box) + 0.5 for n, box in enumerate(BOXES.values(), 1)},
    ],
)
def test_mat_labels_masks_and_polygons(tmp_path, content):
    scipy.io.savemat(tmp_path / "a.mat", content)
    regions = checked_regions(
        read_tracing(tmp_path / "a.mat", LABELS.shape, 1), LABELS.shape, 3, "t"
    )
    assert np.array_equal(labels_of(regions), LABELS)


def test_unnamed_parts_and_huge_archives_are_refused(tmp_path, monkeypatch):
    roifile.ImagejRoi.frompoints(corners(BOXES["posterior"]), name="0012-0034").tofile(
        tmp_path / "a.roi"
    )
    with pytest.raises(InputError, match="It has: 0012-0034"):
        read_tracing(tmp_path / "a.roi", LABELS.shape, 0)
    monkeypatch.setattr("vtlib.io.imagej.MAX_UNPACKED_MB", 1)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.roi", bytes(2 * 10**6))
    with pytest.raises(InputError, match="unpacks to over"):
        read_tracing(tmp_path / "a.zip", LABELS.shape, 0)


@pytest.mark.parametrize("seed", range(10))
def test_a_filled_polygon_keeps_its_area(seed):
    rng = np.random.default_rng(seed)
    radii, angles = rng.uniform(5, 12, 2), np.linspace(0, 2 * np.pi, 200, endpoint=False)
    ellipse = rng.uniform(14, 16, 2) + radii * np.column_stack([np.cos(angles), np.sin(angles)])
    assert filled(ellipse, (30, 40)).sum() == pytest.approx(np.pi * radii.prod(), rel=0.02)
