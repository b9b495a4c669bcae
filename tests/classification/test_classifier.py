import nibabel
import numpy as np
import pytest
from PIL import Image

import vtlib
from vtlib import phantom
from vtlib.classification import spoken as phoneme_data
from vtlib.io import write_video
from vtlib.io.volumes import middle_slice

PHONES = ["AA", "IY", "M"]


def held(seed):
    speaker = phantom.Speaker.from_seed(seed)
    poses = [phantom.pose_of(speaker, phone) for phone in PHONES]
    return phantom.simulate_poses(speaker, poses, preset="usc-84").recording


def write_volume(path, frame):
    """As a scanner might: slices last, and rows that run upwards."""
    voxels = np.zeros((*frame.shape, 5), np.int16)
    voxels[..., 2] = frame[::-1]
    affine = np.array([[0, 0, 4, 0], [0, -2.4, 0, 0], [2.4, 0, 0, 0], [0, 0, 0, 1]])
    nibabel.save(nibabel.Nifti1Image(voxels, affine), path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Stills, volumes and a labelled recording."""
    folder, rows = tmp_path_factory.mktemp("séance 1"), []
    for seed in range(4):
        for phone, frame in zip(PHONES, held(seed).values, strict=True):
            name = f"{seed} {phone}" + (".png" if seed % 2 else ".nii.gz")
            Image.fromarray(frame).save(folder / name) if seed % 2 else write_volume(
                folder / name, frame
            )
            rows.append(f"{name},S{seed},{phone},,{'2.4' if seed % 2 else ''},")
    write_video(folder / "talk.avi", held(4).values.repeat(4, axis=0), fps=10)
    (folder / "talk.csv").write_text("start,end,phone\n0,0.3,AA1\n0.4,0.7,IY0\n0.8,1.1,M\n")
    rows = ["file,speaker,phone,labels,pixel_mm,fps", *rows, "talk.avi,S4,,talk.csv,2.4,10"]
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


def test_train_save_load_and_apply_to_a_new_speaker(folder, tmp_path):
    vtlib.PhonemeClassifier.train(folder / "manifest.csv").save(tmp_path / "mine.safetensors")
    classifier = vtlib.PhonemeClassifier.load(tmp_path / "mine.safetensors")
    recording = held(9)
    found = classifier.predict(recording)
    assert found.phone.values.tolist() == PHONES
    assert found.probability.sum("label").values == pytest.approx(1)
    mirrored = recording.copy(data=recording.values[..., ::-1])
    assert classifier.predict(mirrored).phone.values.tolist() == PHONES
    assert classifier.predict(recording[1]).phone.item() == "IY"
    recording[0] = 0
    assert classifier.predict(recording).phone.values.tolist() == ["", *PHONES[1:]]


def test_a_volume_gives_its_middle_slice_upright(folder):
    still = middle_slice(folder / "0 AA.nii.gz")
    assert np.array_equal(still.values[0], held(0).values[0])
    assert still.pixel_mm == pytest.approx(2.4)


def test_another_file_is_no_classifier(folder):
    with pytest.raises(vtlib.InputError, match="cannot be read as a phoneme classifier"):
        vtlib.PhonemeClassifier.load(folder / "manifest.csv")


def summary(manifest):
    entries = phoneme_data.read_spoken(manifest)
    return [(r.pixel_mm, r.values.sum(), t.phone.tolist(), s) for r, t, s in entries]


def test_a_spreadsheets_manifest_reads_like_a_clean_one(folder):
    text = (folder / "manifest.csv").read_text().replace(",", ";").replace("2.4", "2,4")
    text = "My study\n\n" + text.replace("pixel_mm", "Pixel (mm)").replace(
        "talk.avi", ".\\talk.avi"
    )
    (folder / "saved.csv").write_text(text + "\n;;;;;\n", "utf-8-sig", newline="\r\n")
    assert summary(folder / "saved.csv") == summary(folder / "manifest.csv")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1 AA.png", "gone.png", "line 5: file gone.png does not exist"),
        ("pixel_mm", "pixelsize", "unknown column 'pixelsize'"),
        ("S1,AA", "S1,UW", "only S1 says UW"),
        ("S1,AA", "s01,AA", "S1 and s01 look like one"),
        ("1 IY.png", "1 AA.png", "line 6: file repeats that of line 5"),
        ("S1,AA,,2.4", "S1,AA,,", "line 5: .* does not store its pixel size"),
        ("S1,AA,,2.4", "S1,AA,,big", "line 5: .*The pixel size 'big'"),
        ("S1,AA", "S1,", "line 5: Give either the phone"),
        ("S1,AA", ",AA", "line 5: speaker is empty"),
    ],
)
def test_a_bad_manifest_is_refused_before_any_work(folder, monkeypatch, old, new, message):
    monkeypatch.delattr(phoneme_data, "measure")
    (folder / "bad.csv").write_text((folder / "manifest.csv").read_text().replace(old, new))
    with pytest.raises(vtlib.InputError, match=message):
        vtlib.PhonemeClassifier.train(folder / "bad.csv")
