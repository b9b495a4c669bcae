from pathlib import Path

import av
import h5py
import nibabel
import numpy as np
import pydicom
import pytest
import scipy.io
from PIL import Image
from pydicom.dataset import Dataset
from pydicom.uid import MRImageStorage

import vtlib
from vtlib import InputError, read_recording
from vtlib.io import imagej, slicer, write_video
from vtlib.io.recording import open_stack
from vtlib.io.tokens import textgrid_rows

SAMPLES = Path(__file__).parents[3] / "shared" / "formats"
PATIENT = "Zzyzx^Quux"


def dicom(path, frames, sides, **tags):
    header = Dataset()
    header.update(
        {"SOPClassUID": MRImageStorage, "SeriesInstanceUID": "1.2.3", "PatientName": PATIENT}
    )
    header.set_pixel_data(frames, tags.pop("photometric", "MONOCHROME2"), 8 * frames.itemsize)
    header.update({"PixelSpacing": [round(side, 6) for side in sides[::-1]], **tags})
    header.save_as(path, enforce_file_format=True, implicit_vr=False)


def as_dicom_series(folder, frames, sides, fps):
    for number, name in enumerate(np.random.default_rng(0).permutation(len(frames))):
        dicom(
            folder / f"IM{name}", frames[number], sides, TriggerTime=round(1000 * number / fps, 6)
        )
    return folder


def as_inverted_multiframe(folder, frames, sides, fps):
    dicom(folder / "a", ~frames, sides, FrameTime=round(1000 / fps, 6), photometric="MONOCHROME1")
    return folder / "a"


def as_enhanced_dicom(folder, frames, sides, fps):
    def group(name, **tags):
        outer, inner = Dataset(), Dataset()
        inner.update(tags)
        setattr(outer, name, [inner])
        return outer

    times = [f"202001011200{number / fps:09.6f}" for number in range(len(frames))][::-1]
    own = [group("FrameContentSequence", FrameAcquisitionDateTime=time) for time in times]
    shared = [group("PixelMeasuresSequence", PixelSpacing=[round(s, 6) for s in sides[::-1]])]
    dicom(
        folder / "a.dcm",
        frames[::-1],
        [],
        SharedFunctionalGroupsSequence=shared,
        PerFrameFunctionalGroupsSequence=own,
    )
    return folder / "a.dcm"


def as_nifti(folder, frames, sides, fps):
    """(x, y, 1, t), with x backwards and y up."""
    affine = [[0, 0, 5, 0], [-sides[0], 0, 0, 0], [0, sides[1], 0, 0], [0, 0, 0, 1]]
    image = nibabel.Nifti1Image(frames[:, ::-1].T[:, :, None], np.array(affine))
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 1000 / fps
    nibabel.save(image, folder / "a.nii.gz")
    return folder / "a.nii.gz"


def as_hdf5(folder, frames, sides, fps):
    with h5py.File(folder / "a.h5", "w") as file:
        file["recon/frames"] = (frames * 1j).astype(np.complex64)
        file["recon/frames"].attrs.update(pixel_mm=sides, fps=fps)
    return folder / "a.h5"


def as_mat(folder, frames, sides, fps):
    scipy.io.savemat(
        folder / "a.mat",
        {"scan": {"video": frames.transpose(1, 2, 0)}, "pixel_mm": sides, "fps": fps},
    )
    return folder / "a.mat"


def as_mat_73(folder, frames, *_):
    with h5py.File(folder / "a.mat", "w", userblock_size=512) as file:
        file["video"] = frames.transpose(1, 2, 0).T
    return folder / "a.mat"


def as_npy(folder, frames, *_):
    np.save(folder / "a.npy", frames.astype(frames.dtype.newbyteorder(">")))
    return folder / "a.npy"


def as_npz(folder, frames, *_):
    np.savez_compressed(folder / "a.npz", frames=frames[:, None])
    return folder / "a.npz"


def as_images(folder, frames, *_):
    for number, frame in enumerate(frames, start=1):
        Image.fromarray(frame).save(folder / f"s2 frame{number}.png")
    return folder


def as_tiff(folder, frames, *_):
    first, *rest = map(Image.fromarray, frames)
    first.save(folder / "a.tif", save_all=True, append_images=rest)
    return folder / "a.tif"


def as_video(folder, frames, _, fps):
    write_video(folder / "a.mkv", frames, fps=fps)
    return folder / "a.mkv"


SELF_DESCRIBING = [
    as_dicom_series,
    as_inverted_multiframe,
    as_enhanced_dicom,
    as_nifti,
    as_hdf5,
    as_mat,
]
WRITERS = [*SELF_DESCRIBING, as_mat_73, as_npy, as_npz, as_images, as_tiff, as_video]


def options_for(write, sides, fps):
    axes = {as_mat: "yxt", as_mat_73: "yxt"}.get(
        write, "tyx" if write in (as_hdf5, as_npy, as_npz) else None
    )
    return {"axes": axes} | ({} if write in SELF_DESCRIBING else {"pixel_mm": sides, "fps": fps})


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("write", WRITERS)
def test_any_frames_come_back_with_their_spacing_and_rate(tmp_path, write, seed):
    rng, kind = np.random.default_rng(seed), [np.uint8, np.uint16][seed % 2]
    frames = rng.integers(
        0, np.iinfo(kind).max, rng.choice(np.arange(5, 30), 3, replace=False), kind
    )
    sides, fps = (2.5, 2.5 + seed // 2), rng.uniform(10, 90)
    (folder := tmp_path / "séance 1").mkdir()
    path, options = write(folder, frames, sides, fps), options_for(write, sides, fps)
    assert np.array_equal(list(open_stack(path, axes=options["axes"]).frames()), frames)
    recording = read_recording(path, **options)
    assert recording.time[-1] == pytest.approx((len(frames) - 1) / fps, rel=1e-4)
    assert recording.x[-1] == pytest.approx((frames.shape[2] - 1) * sides[0])
    assert 0 <= (frames.shape[1] - 1) * sides[1] - recording.y[-1] < 2.5


@pytest.mark.parametrize("write", [w for w in WRITERS if w not in (as_mat_73, as_tiff)])
def test_a_cut_off_file_is_refused(tmp_path, write):
    frames = np.random.default_rng(0).integers(0, 255, (12, 20, 30), np.uint8)
    path = write(tmp_path, frames, (2, 2), 20)
    file = sorted(path.iterdir())[3] if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut off"):
        read_recording(path, **options_for(write, (2, 2), 20))


def test_ambiguous_arrays_ask(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((20, 30, 40)))
    with pytest.raises(InputError, match="Give --axes"):
        open_stack(tmp_path / "a.npy")
    np.savez(tmp_path / "b.npz", one=np.zeros((20, 20, 7)), two=np.zeros((9, 20, 20)))
    with pytest.raises(InputError, match="--variable: one, two"):
        open_stack(tmp_path / "b.npz")
    assert [open_stack(tmp_path / "b.npz", variable=name).count for name in ("one", "two")] == [
        7,
        9,
    ]
    np.save(tmp_path / "c.npy", np.array([{}]))
    with pytest.raises(InputError, match="no plain array"):
        open_stack(tmp_path / "c.npy")


@pytest.mark.parametrize("side", [68, 84])
@pytest.mark.parametrize("transposed", [False, True])
def test_the_usc_toolbox_lists_each_frame_column_by_column(tmp_path, side, transposed):
    frames = np.random.default_rng(0).random((70, side, side), np.float32)
    matrix = np.array([frame.ravel("F") for frame in frames])
    matrix = matrix.T if transposed else matrix
    scipy.io.savemat(tmp_path / "a.mat", {"mri_data": matrix})
    with h5py.File(tmp_path / "b.mat", "w", userblock_size=512) as file:
        file["mri_data"] = matrix.T
    for name in ("a.mat", "b.mat"):
        assert np.array_equal(read_recording(tmp_path / name, preset=f"usc-{side}"), frames)


@pytest.mark.parametrize(
    ("name", "side", "by_columns", "by_rows"),
    [("a.npy", 68, "txy", "tyx"), ("a.mat", 80, "tyx", "txy")],
)
def test_other_flattened_frames_ask_for_their_order(tmp_path, name, side, by_columns, by_rows):
    frames = np.random.default_rng(0).random((3, side, side))
    np.save(tmp_path / "a.npy", frames.reshape(3, -1))
    scipy.io.savemat(tmp_path / "a.mat", {"frames": frames.reshape(3, -1)})
    with pytest.raises(InputError, match=f"--axes {by_columns} if .* column.*--axes {by_rows} if"):
        open_stack(tmp_path / name)
    assert np.array_equal(list(open_stack(tmp_path / name, axes=by_rows).frames()), frames)
    assert np.array_equal(list(open_stack(tmp_path / name, axes=by_columns).frames()), frames.mT)


@pytest.mark.parametrize(
    ("write", "missing"), [(as_images, "s2 frame4.png"), (as_dicom_series, "IM5")]
)
def test_a_missing_file_leaves_a_blank_frame(tmp_path, write, missing):
    write(tmp_path, np.ones((9, 8, 6), np.uint8), (2, 2), 20)
    (tmp_path / missing).unlink()
    sums = read_recording(tmp_path, pixel_mm=2, fps=20).sum(["y", "x"])
    assert sorted(sums.values) == [0] + [48] * 8


@pytest.mark.parametrize(
    ("tags", "fps"),
    [
        (lambda n: {"AcquisitionTime": f"120000.{40 * n:03}", "TriggerTime": 40 * n % 180}, 25),
        (
            lambda n: {
                "AcquisitionTime": f"235959.{850 + 40 * n}"
                if n < 4
                else f"000000.{40 * n - 150:03}"
            },
            25,
        ),
        (lambda n: {"TriggerTime": round(6.25 * n / 2.5) * 2.5}, 160),
        (lambda n: {"TriggerTime": 40 * n % 180 + n / 10}, None),
    ],
)
def test_scanners_clocks(tmp_path, tags, fps):
    for number in range(9):
        dicom(
            tmp_path / f"{9 - number}",
            np.full((8, 6), number, np.uint8),
            (2, 2),
            InstanceNumber=number,
            **tags(number),
        )
    stack = open_stack(tmp_path)
    assert ([frame[0, 0] for frame in stack.frames()], stack.fps) == (
        list(range(9)),
        fps and pytest.approx(fps),
    )


@pytest.mark.parametrize(
    ("orientation", "turn"), [([0, 1, 0, 0, 0, 1], np.flipud), ([0, 0, -1, 0, 1, 0], np.transpose)]
)
def test_dicom_is_turned_upright(tmp_path, orientation, turn):
    frame = np.arange(48, dtype=np.uint8).reshape(8, 6)
    dicom(tmp_path / "a", turn(frame).copy(), (2, 2), ImageOrientationPatient=orientation)
    assert np.array_equal(read_recording(tmp_path / "a")[0], frame)


def test_an_array_takes_its_own_spacing(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for number in (1, 2, 3):
            file[f"run{number}/frames"], file[f"run{number}/fps"] = np.ones((3, 8, 8)), 10 * number
            file[f"run{number}/frames"].attrs["pixel_mm"] = number
    assert open_stack(tmp_path / "a.h5", variable="run2/frames")[4:6] == ((2, 2), 20)


def test_slices_and_mixed_series_are_not_time(tmp_path):
    for number in range(3):
        dicom(
            tmp_path / f"{number}",
            np.ones((8, 6), np.uint8),
            (2, 2),
            InstanceNumber=number,
            ImagePositionPatient=[3 * number, 0, 0],
        )
    with pytest.raises(InputError, match="stack of slices"):
        open_stack(tmp_path)
    dicom(tmp_path / "other", np.ones((8, 6), np.uint8), (2, 2), SeriesInstanceUID="1.9")
    with pytest.raises(InputError, match="2 DICOM series"):
        open_stack(tmp_path)


@pytest.mark.parametrize(
    ("shape", "message"),
    [((3, 4000, 4000), "side of 4000"), ((3 * 10**6, 64, 64), "3,000,000 frames")],
)
def test_limits_are_met_before_anything_is_read(tmp_path, shape, message):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("frames", shape, "f4", chunks=True)
    with pytest.raises(InputError, match=message):
        open_stack(tmp_path / "a.h5")


@pytest.fixture(scope="module")
def clip(real_data):
    recording = real_data.timit_masks.load("M2", 391).recording[:24]
    return recording, vtlib.analyse(recording)


@pytest.mark.parametrize("write", WRITERS)
def test_a_real_clip_measures_the_same_in_every_lossless_format(clip, tmp_path, write):
    (recording, expected), sides = clip, (clip[0].pixel_mm,) * 2
    found = vtlib.analyse(
        write(tmp_path, recording.values, sides, 23.18), **options_for(write, sides, 23.18)
    )
    for name in ("distance", "constriction"):
        np.testing.assert_allclose(found[name], expected[name], atol=0.02)


def compressed(folder, frames):
    with av.open(folder / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", 23, {"crf": "18"}, width=68, height=68)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())
    return folder / "a.mp4"


@pytest.mark.parametrize(
    "change", ["compressed", "mirrored", "16 bits", "tiny values", "unequal sides"]
)
def test_a_real_clip_measures_nearly_the_same_when_altered(clip, tmp_path, change):
    (recording, expected), mm = clip, clip[0].pixel_mm
    taller = recording.interp(y=np.arange(101) * mm / 1.5, method="cubic").fillna(0)
    path, sides = {
        "compressed": lambda: (compressed(tmp_path, recording.values), mm),
        "mirrored": lambda: (as_npy(tmp_path, recording.values[..., ::-1]), mm),
        "16 bits": lambda: (as_images(tmp_path, recording.values * np.uint16(200) + 999), mm),
        "tiny values": lambda: (as_npy(tmp_path, recording.values * 1e-10), mm),
        "unequal sides": lambda: (as_npy(tmp_path, taller.values), (mm, mm / 1.5)),
    }[change]()
    with vtlib.analyse(path, pixel_mm=sides, fps=23.18, axes="tyx", out=tmp_path / "out") as found:
        for name in ("distance", "constriction"):
            assert np.nanmean(abs(found[name].values - expected[name].values)) < 0.5
        assert found.regions.shape[2:] == ((101, 68) if change == "unequal sides" else (68, 68))


def test_no_patient_field_reaches_an_output(utterance, tmp_path):
    (tmp_path / "in").mkdir()
    as_dicom_series(tmp_path / "in", utterance.recording.values, (utterance.pixel_mm,) * 2, 23.18)
    assert vtlib.analyse_all(tmp_path / "in", out=tmp_path / "out").state.tolist() == ["done"]
    vtlib.export_frame(tmp_path / "in", tmp_path / "out/in.nc", 3)
    assert pydicom.dcmread(tmp_path / "in/IM0").PatientName == PATIENT
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert len(files) > 7 and not any(b"Zzyzx" in path.read_bytes() for path in files)


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("needs the public sample files in ../shared/formats")
    return SAMPLES


@pytest.mark.parametrize(
    ("name", "shape", "sides", "total"),
    [
        ("dicom/emri_small.dcm", (10, 64, 64), None, 4493276),
        ("dicom/emri_small_jpeg_ls_lossless.dcm", (10, 64, 64), None, 4493276),
        ("dicom/MR_small.dcm", (1, 64, 64), (0.3125, 0.3125), 2125338),
        ("dicom/6154", (1, 16, 16), None, None),
        ("nifti/venc.nii.gz", (3, 256, 256), (0.625, 0.625), 5583328),
    ],
)
def test_public_images(samples, name, shape, sides, total):
    stack = open_stack(samples / name)
    frames = np.array(list(stack.frames()), float)
    assert (frames.shape, stack.pixel_mm, stack.fps) == (
        shape,
        sides and pytest.approx(sides),
        None,
    )
    if total is None:  # inverted, and rescaled
        stored = pydicom.dcmread(samples / name).pixel_array
        assert stored.sum() == 646091 and np.corrcoef(stored.ravel(), frames.ravel())[
            0, 1
        ] == pytest.approx(-1)
    else:
        assert frames.sum() == total


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("dicom/philips_mprage.dcm.gz", "stack of slices"),
        ("nifti/warp_t22mt1.nii.gz", "field of vectors"),
        ("mat/struct.mat", "no array of images"),
        ("mat/cell.mat", "no array of images"),
    ],
)
def test_public_files_that_are_no_time_series(samples, name, reason):
    with pytest.raises(InputError, match=reason):
        open_stack(samples / name)


def test_public_tracings(samples):
    masks, _ = slicer.read_segments(samples / "segnrrd/SegmentationOverlapping.seg.nrrd")
    assert [masks[name].sum() for name in ("ribs", "tissue", "overlapping sphere")] == [
        8487,
        154589,
        19139,
    ]
    assert (
        slicer.read_segments(samples / "segnrrd/Segmentation.seg.nrrd")[0]["left lung"].sum()
        == 33700
    )
    for name, count, first in (
        ("polygon", 11, [68.5, 92.5]),
        ("polyline", 8, [61, 50]),
        ("freehand", 230, [145.5, 25.5]),
    ):
        (outline,) = imagej.read_outlines(samples / f"roi/{name}.roi")
        assert (len(outline.points), outline.points[0].tolist()) == (count, first)


@pytest.mark.parametrize(
    ("name", "count", "label"),
    [
        ("mary", 22, "m"),
        ("mary_longfile", 22, "m"),
        ("bobby_words_with_newlines", 9, '"""BOBBY"""\nNoun'),
        ("all_tiers_have_the_same_name", 9, "Mary"),
        ("mfa_michael", 21, "montreal"),
        ("long_format", 153, "sil"),
    ],
)
def test_public_textgrids(samples, name, count, label):
    rows = textgrid_rows(samples / f"textgrid/{name}.TextGrid")
    assert (len(rows), rows.label[rows.label != ""].iloc[0]) == (count, label)
