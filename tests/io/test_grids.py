"""Tracings on the voxel grid of a scan that is stored in any orientation."""

import itertools

import nibabel
import nrrd
import numpy as np
import pytest
import slicerio
from pydicom.dataset import Dataset
from pydicom.uid import MRImageStorage

from vtlib import InputError, read_recording
from vtlib.io.slicer import write_segments
from vtlib.io.tracing import labels_of
from vtlib.review.corrections import corrections_of
from vtlib.schema import REGIONS
from vtlib.segmentation.tracing import load_tracing

MM = 3.0
LABELS = np.zeros((50, 60), np.uint8)
LABELS[4:16, 5:35], LABELS[22:44, 7:34], LABELS[2:47, 40:52] = 1, 2, 3
FRAME = np.uint16(20 + 200 * (LABELS > 0) + np.random.default_rng(0).integers(0, 9, LABELS.shape))
TO_RAS = np.diag([-1, -1, 1, 1])
LAYOUTS = list(itertools.product([False, True], [1, -1], [1, -1]))


def stored(image, layout):
    """A sagittal image as (i, j, 1) voxels, and the affine to LPS that says how it is stored."""
    lying, across, down = layout
    affine = np.eye(4)
    affine[:3, :3] = [[0, 0, 5], [MM * across, 0, 0], [0, -MM * down, 0]]
    affine[:3, 3] = 7, -80 + 59 * MM * (across < 0), 60 - 49 * MM * (down < 0)
    voxels = image[::down, ::across]
    return (voxels[..., None], affine[:, [1, 0, 2, 3]]) if lying else (voxels.T[..., None], affine)


def as_nifti(folder, layout):
    voxels, affine = stored(FRAME, layout)
    nibabel.save(nibabel.Nifti1Image(np.stack([voxels] * 3, -1), TO_RAS @ affine), folder / "a.nii")
    return folder / "a.nii"


def as_dicom(folder, layout):
    voxels, affine = stored(FRAME, layout)
    header = Dataset()
    header.SOPClassUID, header.PixelSpacing = MRImageStorage, [MM, MM]
    header.ImageOrientationPatient = (affine[:3, :2].T.ravel() / MM).tolist()
    header.ImagePositionPatient = affine[:3, 3].tolist()
    header.set_pixel_data(np.repeat(voxels.T, 3, axis=0), "MONOCHROME2", 16)
    header.save_as(folder / "a.dcm", enforce_file_format=True, implicit_vr=False)
    return folder / "a.dcm"


def segmentation(folder, voxels, affine, offset=(0, 0, 0)):
    segments = [{"id": name, "name": name, "labelValue": n} for n, name in enumerate(REGIONS, 1)]
    content = {"voxels": voxels.copy(), "ijkToLPS": affine, "segments": segments}
    slicerio.write_segmentation(
        str(folder / "t.seg.nrrd"), content | {"referenceImageExtentOffset": list(offset)}
    )
    return folder / "t.seg.nrrd"


def cropped(folder, voxels, affine):
    moved = affine @ nibabel.affines.from_matvec(np.eye(3), [2, 1, 0])
    return segmentation(folder, voxels[2:-1, 1:], moved, (2, 1, 0))


def finer(folder, voxels, affine):
    halved = nibabel.affines.from_matvec(np.diag([0.5, 0.5, 1]), [-0.25, -0.25, 0])
    return segmentation(folder, voxels.repeat(2, 0).repeat(2, 1), affine @ halved)


def label_map(folder, voxels, affine):
    ras = (TO_RAS @ affine)[:3]
    header = {"space": "right-anterior-superior", "space directions": ras[:, :3].T}
    nrrd.write(str(folder / "t.nrrd"), voxels[2:], header | {"space origin": ras @ [2, 0, 0, 1]})
    return folder / "t.nrrd"


def snap(folder, voxels, affine):
    nibabel.save(nibabel.Nifti1Image(voxels, TO_RAS @ affine), folder / "t.nii.gz")
    return folder / "t.nii.gz"


def snap_over_time(folder, voxels, affine):
    return snap(folder, np.stack([voxels % 2, voxels, 0 * voxels], -1), affine)


def on_the_picture(folder, *_):
    write_segments(folder / "t.seg.nrrd", LABELS, REGIONS)
    return folder / "t.seg.nrrd"


def loaded(tracing, recording):
    return labels_of(load_tracing(tracing, recording, 1, (MM, MM)).regions)


@pytest.mark.parametrize("scan", [as_nifti, as_dicom])
@pytest.mark.parametrize("draw", [segmentation, cropped, finer, label_map, snap, snap_over_time])
def test_a_tracing_is_turned_with_its_frames(tmp_path, scan, draw):
    for layout in LAYOUTS:
        mirrored = scan is as_dicom and layout[1] < 0  # DICOM keeps the way that the head faces
        found = loaded(draw(tmp_path, *stored(LABELS, layout)), scan(tmp_path, layout))
        assert np.array_equal(found, LABELS[:, ::-1] if mirrored else LABELS), layout


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tracing_on_the_exported_picture_is_not_turned(tmp_path, layout):
    assert np.array_equal(loaded(on_the_picture(tmp_path), as_nifti(tmp_path, layout)), LABELS)


@pytest.mark.parametrize("scan", [as_nifti, as_dicom])
@pytest.mark.parametrize("draw", [cropped, snap])
def test_a_tracing_fits_an_array_that_was_read_from_its_scan(tmp_path, scan, draw):
    for layout in LAYOUTS:
        recording = read_recording(scan(tmp_path, layout), fps=20)
        found = loaded(draw(tmp_path, *stored(LABELS, layout)), recording)
        assert np.array_equal(found > 0, recording.values[1] > 100), layout


def test_a_label_image_of_another_place_or_with_other_values_is_refused(tmp_path):
    scan, (voxels, affine) = as_nifti(tmp_path, LAYOUTS[1]), stored(LABELS, LAYOUTS[1])
    with pytest.raises(InputError, match="holds the values 4, 6"):
        loaded(snap(tmp_path, 2 * voxels, affine), scan)
    affine[1, 3] += 90
    with pytest.raises(InputError, match=r"reaches beyond.*--traced-on"):
        loaded(label_map(tmp_path, voxels, affine), scan)


@pytest.mark.parametrize("name", ["frame7.nii.gz", "frame7.nii", "frame7.nrrd"])
def test_a_label_image_counts_as_a_correction(tmp_path, name):
    (folder := tmp_path / "a.corrections").mkdir()
    (folder / name).touch()
    assert corrections_of(tmp_path / "a.nc", "") == {7: folder / name}
