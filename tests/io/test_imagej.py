"""Against ImageJ itself: the outlines that it saves, and the masks that it makes of them."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import roifile
from PIL import Image

from vtlib.io.imagej import read_outlines, write_outlines
from vtlib.io.tracing import filled

JAR, SHAPE = Path("/usr/share/java/ij.jar"), (50, 70)
KNOTS = "newArray(8.2, 30, 61.5, 52, 33, 28, 12), newArray(9, 15.4, 5, 41, 30.3, 44, 35)"
DRAWN = {
    "polygon": f'makeSelection("polygon", {KNOTS});',
    "spline": f'makeSelection("polygon", {KNOTS}); run("Fit Spline");',
    "triangular spline": 'makePolygon(15, 10, 55, 18, 25, 38); run("Fit Spline");',
    "rectangle": "makeRectangle(5, 9, 40, 22);",
    "rounded rectangle": "makeRectangle(5, 9, 50, 32, 20);",
    "oval": "makeOval(7, 11, 51, 30);",
    "ellipse": "makeEllipse(8, 9, 60, 38, 0.4);",
    "rotated rectangle": "makeRotatedRectangle(12, 15, 55, 33, 14);",
    "two parts": 'makeRectangle(3, 4, 20, 9); setKeyDown("shift"); makeOval(30, 15, 31, 22);',
    "hole": 'makeRectangle(5, 4, 55, 40); setKeyDown("alt"); makeOval(12, 10, 25, 16);',
    "curved composite": 'makeRectangle(5, 9, 50, 32, 24); setKeyDown("shift"); '
    "makeRectangle(50, 2, 15, 20);",
}
OURS = np.array([(4.3, 6.1), (58.2, 3.4), (40.7, 20.2), (63.1, 44.6), (9.8, 38.3)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """ImageJ saves what is drawn, then reopens that and our file, and saves each outline's mask."""
    if not (JAR.exists() and shutil.which("xvfb-run")):
        pytest.skip("needs Debian's imagej, xvfb and xauth")
    folder = tmp_path_factory.mktemp("imagej")
    write_outlines(folder / "ours.zip", {"ours": OURS})
    drawing = "".join(
        f'run("Select None"); {macro} setKeyDown("none"); Roi.setName("{name}"); roiManager("add");'
        for name, macro in DRAWN.items()
    )
    (folder / "draw.ijm").write_text(f"""
        newImage("frame", "8-bit black", {SHAPE[1]}, {SHAPE[0]}, 1);
        {drawing}
        roiManager("save", "{folder}/RoiSet.zip"); roiManager("reset");
        roiManager("open", "{folder}/RoiSet.zip"); roiManager("open", "{folder}/ours.zip");
        for (n = 0; n < roiManager("count"); n++) {{
            newImage("mask", "8-bit black", {SHAPE[1]}, {SHAPE[0]}, 1);
            roiManager("select", n); name = Roi.getName(); setColor(255); fill();
            run("Select None"); saveAs("png", "{folder}/" + name + ".png"); close();
        }}
    """)
    java = ["java", f"-Duser.home={folder}", "-jar", JAR, "-batch", folder / "draw.ijm"]
    subprocess.run(["xvfb-run", "-a", *java], check=True, timeout=120)
    return folder


def assert_same_area(points, picture):
    ours, theirs = filled(points, SHAPE), np.asarray(Image.open(picture)) > 0
    # A membership within 0.05 of a half is a pixel whose centre is within 0.1 px of the outline.
    assert theirs.sum() > 400 and abs(ours - 0.5)[(ours > 0.5) != theirs].max(initial=0) < 0.05


@pytest.mark.parametrize("name", DRAWN)
def test_an_area_covers_the_pixels_of_imagejs_own_mask(folder, name):
    outlines = {outline.name: outline.points for outline in read_outlines(folder / "RoiSet.zip")}
    assert_same_area(outlines[name], folder / f"{name}.png")


def test_imagej_opens_our_outlines(folder):
    assert_same_area(OURS, folder / "ours.png")


def test_a_spline_through_points_of_a_circle_has_its_area(tmp_path):
    angles = np.arange(8) * np.pi / 4
    roi = roifile.ImagejRoi.frompoints([40, 22] + 15 * np.c_[np.cos(angles), np.sin(angles)])
    roi.roitype, roi.options = (
        roifile.ROI_TYPE.POLYGON,
        roi.options | roifile.ROI_OPTIONS.SPLINE_FIT,
    )
    roi.tofile(tmp_path / "a.roi")
    (outline,) = read_outlines(tmp_path / "a.roi")
    assert filled(outline.points, SHAPE).sum() == pytest.approx(np.pi * 15**2, rel=0.01)


def test_a_composite_keeps_its_parts_and_its_hole(tmp_path):
    path, drawn = [], np.zeros(SHAPE, bool)
    for left, top, right, bottom in [(3, 4, 40, 30), (10, 9, 20, 15), (50, 20, 66, 45)]:
        path += [0, left, top, 1, right, top, 1, right, bottom, 1, left, bottom, 4]
        drawn[top:bottom, left:right] ^= True
    roifile.ImagejRoi(
        roitype=roifile.ROI_TYPE.RECT, shape_roi_size=len(path), multi_coordinates=np.float32(path)
    ).tofile(tmp_path / "a.roi")
    (outline,) = read_outlines(tmp_path / "a.roi")
    assert np.array_equal(filled(outline.points, SHAPE) > 0.5, drawn)
