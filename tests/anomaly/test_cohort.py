import h5py
import nibabel
import numpy as np
import pytest
import scipy.io
from scipy.io import wavfile

from vtlib import InputError
from vtlib.anomaly import read_cohort
from vtlib.io.fields import read_field

FIELD = np.random.default_rng(0).normal(0, 2, (11, 3, 4, 5, 6)).astype(np.float32)
AFFINE = np.diag([2.0, 2, 2, 1])


def test_every_format_gives_the_same_field(tmp_path):
    np.save(tmp_path / "a.npy", FIELD.transpose(1, 2, 3, 4, 0) / 2)
    scipy.io.savemat(tmp_path / "b.mat", {"u": FIELD.transpose(3, 2, 4, 1, 0), "fps": 26})
    with h5py.File(tmp_path / "c.mat", "w", userblock_size=512) as file:
        file["u"] = FIELD.T  # MATLAB 7.3 stores its axes in reverse
        file["u"].attrs["MATLAB_class"] = np.bytes_("single")
    with (tmp_path / "c.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    nibabel.save(nibabel.Nifti1Image(FIELD.transpose(2, 3, 4, 0, 1), AFFINE), tmp_path / "d.nii.gz")
    (tmp_path / "frames").mkdir()
    for number, frame in enumerate(FIELD):
        image = nibabel.Nifti1Image(frame.transpose(1, 2, 3, 0)[..., None, :], AFFINE)
        nibabel.save(image, tmp_path / "frames" / f"u{number}.nii")
    for name, axes, units in [
        ("a.npy", "cxyzt", "voxels"),
        ("b.mat", "y,x,z,c,t", "mm"),
        ("c.mat", "tcxyz", "mm"),
        ("d.nii.gz", "XYZTC", "mm"),
        ("frames", "xyzc", "mm"),
    ]:
        field = read_field(tmp_path / name, axes=axes, units=units, voxel_mm=2)
        assert np.array_equal(field, FIELD), name
        assert field.y.values.tolist() == [0, 2, 4, 6, 8]


@pytest.fixture
def manifest(tmp_path):
    for number, name in enumerate("ab"):
        np.save(tmp_path / f"{name}.npy", FIELD + number)
        wavfile.write(
            tmp_path / f"{name}.wav", 22_050, np.int16(3000 * np.sin(np.arange(21_832) / 9))
        )
    rows = [f"{n}.npy,{n},{n}.wav,A Geese,tcxyz,mm,2" for n in "ab"]
    (tmp_path / "m.csv").write_text(
        "\n".join(["file,speaker,audio,phrase,axes,units,voxel_mm", *rows])
    )
    return tmp_path / "m.csv"


def test_fields_are_read_only_when_needed(manifest):
    first, _ = read_cohort(manifest)
    assert (first.phrase, len(first.samples)) == ("a geese", pytest.approx(21_832, abs=2))
    np.save(manifest.with_name("a.npy"), FIELD * 2)
    assert np.array_equal(first.read_motion(), FIELD * 2)


def spoilt(value):
    field = FIELD.copy()
    field[4, 0, 1, 1, 1] = value
    return field


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.npy", spoilt(np.nan), "holds NaN, first in frame 4"),
        ("b.npy", spoilt(3.4e38), r"is 3.4e\+38 mm"),
        ("b.npy", spoilt(-np.inf), "is inf mm"),
        ("b.npy", FIELD / 1000, "Check its units"),
        ("b.npy", FIELD[..., :5], "4 × 5 × 5 voxels of 2 × 2 × 2 mm, but a.npy has"),
        ("b.npy", FIELD.T, "has 6 frames of 5 components"),
        ("b.npy", FIELD[0], "not axes tcxyz"),
        ("b.npy", FIELD, "is a copy of line 2"),
        ("b.npy", np.array([{}]), "holds no plain array"),
        ("b.wav", np.zeros(22_050, np.int16), "is silent"),
        ("b.wav", np.int16(np.arange(9000)), "lasts 0.41 s"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(manifest, name, content, cause):
    path = manifest.with_name(name)
    np.save(path, content) if name.endswith("npy") else wavfile.write(path, 22_050, content)
    with pytest.raises(InputError, match=f"line 3: .*{name}.*{cause}"):
        read_cohort(manifest)
