"""A reader's folder: the files that the docs' examples name, made from the phantom."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import av
import nibabel
import numpy as np
import pytest
from parselmouth.praat import call
from scipy.io import savemat, wavfile

from vtlib import phantom
from vtlib.io import write_labels, write_video
from vtlib.phantom.tagged import BOX_MM, say_tagged

CHECKOUT = Path(__file__).parents[2]
FIRST_RELEASE = "474aa42"

# Stand-ins for what would take an hour, never return, or run these tests again. CI itself runs
# the installation, the linters and pytest, and tests/segmentation runs the training.
NOTHING = "#!/bin/sh\n"
PYTHON = f"""#!/bin/sh
[ "$2" = pip ] && exit
cd "{CHECKOUT}/$(dirname "$1")" && "{sys.executable}" -c "import $(basename "$1" .py)"
"""
VTLIB = f"""#!{sys.executable}
import sys
from vtlib.cli import app
if sys.argv[1] == "train":
    from vtlib import retraining
    from vtlib.segmentation.network import model, weights
    retraining.training_clips = list
    shipped = model.Networks.load(weights.weights_file()), {{"outliner": [1.0]}}
    retraining.train_networks = lambda *_, **__: shipped
if __name__ == "__main__":
    app()
"""
PROGRAMS = {"vtlib": VTLIB, "python": PYTHON} | dict.fromkeys(
    ("pip", "pytest", "ruff", "mypy", "lint-imports", "jupyter-lab"), NOTHING
)


def write_take(path, speaker, seed):
    utterance = phantom.simulate(
        phantom.Speaker.from_seed(speaker), phantom.SENTENCES[0], seed=seed
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".avi":
        write_video(path, utterance.recording.values, fps=utterance.fps)
    else:
        with av.open(path, "w") as container:
            stream = container.add_stream("libx264", 23, width=68, height=68)
            for frame in utterance.recording.values:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
            container.mux(stream.encode())
    tokens = phantom.tokens_of(utterance)
    grid = call("Create TextGrid", 0, tokens.end.max() + 1, "phones", "")
    for time in np.unique(tokens[["start", "end"]].round(3)):
        call(grid, "Insert boundary", 1, time)
    for token in tokens.itertuples():
        number = call(grid, "Get interval at time", 1, (token.start + token.end) / 2)
        call(grid, "Set interval text", 1, number, token.phone)
    grid.save(str(path.with_suffix(".TextGrid")))
    return utterance


def write_cohort(path, seeds):
    rows = ["file,speaker,audio,phrase,axes,units"]
    for seed in seeds:
        utterance = say_tagged(phantom.Speaker.from_seed(seed), "a geese", grid=8)
        field = utterance.motion.transpose("x", "y", "z", "time", "component").values
        image = nibabel.Nifti1Image(field, np.diag([BOX_MM / 8] * 3 + [1]))
        nibabel.save(image, path.with_name(f"{seed}.nii"))
        wavfile.write(
            path.with_name(f"{seed}.wav"), int(utterance.sound.rate_hz), utterance.sound.values
        )
        rows.append(f"{seed}.nii,S{seed},{seed}.wav,a geese,xyztc,mm")
    path.write_text("\n".join(rows))


def write_track(path):
    """Of one frame, with every point in the first section of its segment."""
    segments = np.array([{"v": np.eye(3, 2) * n, "i": np.ones(3)} for n in (1, 2, 3)], object)
    savemat(path, {"trackdata": {"frameNo": 1, "contours": {"segment": segments}}})


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The code and docs of the first release, from the repository's history."""
    command = ["git", "archive", FIRST_RELEASE, "vtlib", "docs", "README.md", "data/README.md"]
    archive = shutil.which("git") and subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    if not archive or archive.returncode:
        pytest.skip("needs a clone with its history")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


@pytest.fixture(scope="session")
def readers_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    takes = ["talk.avi", "study/ann/story.avi", "study/ann/post/story.avi"]
    for seed, name in enumerate([*takes, "visit1/a.mp4", "visit2/a.mp4"]):
        write_take(folder / name, 0, seed)
    for name, mask in (
        ("first.avi", "mask.png"),
        ("study/ann/pre/story.avi", "study/ann/mask.png"),
    ):
        write_labels(folder / mask, write_take(folder / name, 0, 9).regions[40])
    (listed,) = re.findall(r"```csv\n(.*?)```", (CHECKOUT / "docs/manifests.md").read_text(), re.S)
    (folder / "study/manifest.csv").write_text(listed)
    write_take(folder / "other/bob.avi", 1, 0)
    rows = [f"{name}.avi,{name},{name}.TextGrid,2.94" for name in ("talk", "other/bob")]
    (folder / "manifest.csv").write_text("\n".join(["file,speaker,labels,pixel_mm", *rows]))
    write_cohort(folder / "healthy.csv", range(8))
    write_cohort(folder / "new.csv", [8])
    shutil.copy(folder / "8.wav", folder / "word.wav")
    write_track(folder / "talk_track.mat")
    (folder / "path/to/copy").mkdir(parents=True)
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(CHECKOUT / name, folder)
    (folder / ".venv/bin").mkdir(parents=True)
    for name, script in PROGRAMS.items():
        (folder / ".venv/bin" / name).write_text(script)
        (folder / ".venv/bin" / name).chmod(0o755)
    return folder


@pytest.fixture
def reader(readers_files, toy, monkeypatch):
    """Those files in the current folder, which is also the clone of a one-notebook compendium."""
    shutil.copytree(readers_files, toy.root, dirs_exist_ok=True)
    toy.set_profile("", "quick")
    monkeypatch.setenv("PATH", f"{toy.root}/.venv/bin{os.pathsep}{os.environ['PATH']}")
    for name in ("CONDA_PREFIX", "MAKEFLAGS", "PROFILE", "NOTEBOOKS", "MIRROR"):
        monkeypatch.delenv(name, raising=False)
    return toy
