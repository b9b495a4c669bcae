"""Wall time of each feature through each interface, at three sizes. See docs/results.md."""

import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from baseline import command, label
from nbclient import NotebookClient
from traitlets.config import Config

import vtlib
from vtlib import corpora, phantom
from vtlib.io import write_video

SIZES = (1, 100, 2000)
FPS = 23.18  # as the labels assume, and so that 100 frames are enough to compare

# In the order of a user's notebook, so each cell pays for the imports that it is first to need.
CALLS = {
    "read": "import vtlib; recording = vtlib.read_recording(video, pixel_mm=2.4)",
    "segment": "regions = vtlib.segment(recording)",
    "level set": (
        "vtlib.segment(recording, method='levelset', tracing=regions[0], traced_frame=0); None"
    ),
    "distance": "profile = vtlib.distance_function(regions, gridlines=True)",
    "constrictions": "gaps = vtlib.constrictions(regions, recording, profile=profile)",
    "contours": "contours = vtlib.detect_contours(recording)",
    "phones": "phones = vtlib.PhonemeClassifier.load(classifier).predict(recording)",
    "analyse": "result = vtlib.analyse(video, pixel_mm=2.4, out=out, progress=False)",
    "view": "vtlib.view(recording, result)",
    "export": "files = vtlib.export_frame(video, result.encoding['source'], 0)",
    "compare": "found = vtlib.compare(result, result)",
}


def calls_for(size):
    return {name: code for name, code in CALLS.items() if size > 1 or name != "compare"}


def in_python(size, paths):
    names, seconds = dict(paths), {}
    for name, code in calls_for(size).items():
        start = time.perf_counter()
        exec(code, names)
        seconds[name] = time.perf_counter() - start
    return seconds


def in_notebook(size, paths):
    cells = [f"globals().update({paths!r})", *calls_for(size).values()]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    NotebookClient(
        notebook, config=Config(KernelManager={"transport_encryption": "auto"})
    ).execute()
    stamps = pd.DataFrame([cell.metadata.execution for cell in notebook.cells[1:]])
    start, end = (pd.to_datetime(stamps[f"iopub.status.{state}"]) for state in ("busy", "idle"))
    return dict(zip(calls_for(size), (end - start).dt.total_seconds(), strict=True))


def in_shell(size, paths):
    video, out = paths["video"], Path(paths["out"])
    analyse, result = ["analyse", video, "--pixel-mm", 2.4, "--out"], out / f"{size}.nc"
    commands = {
        "analyse": [*analyse, out],
        "contours": [*analyse, f"{out}-contours", "--contours"],
        "export": ["export", video, result, "--frame", 0],
        "compare": ["compare", result, result, "--out", out],
    }
    return {name: command(c)[1] for name, c in commands.items() if name in calls_for(size)}


def frames_of_another_sequence():
    """Speed is tuned on USC-TIMIT's 68 px, so these are 84 px frames of someone else."""
    if corpora.present("vcv"):
        return "vcv", corpora.vcv.load().recording.values[100:]
    utterance = phantom.simulate(
        phantom.Speaker.from_seed(9), phantom.SENTENCES[3], preset="usc-84"
    )
    return "phantom", utterance.recording.values


def trained_classifier(folder):
    rows = [{"file": f"100-{speaker}.avi", "speaker": speaker} for speaker in "ab"]
    for row in rows:
        (folder / row["file"]).write_bytes((folder / "100.avi").read_bytes())
    pd.DataFrame(rows).assign(labels="100.csv", pixel_mm=2.4).to_csv(folder / "m.csv", index=False)
    vtlib.PhonemeClassifier.train(folder / "m.csv").save(folder / "phones.safetensors")
    return str(folder / "phones.safetensors")


def main():
    corpus, frames = frames_of_another_sequence()
    seconds = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in SIZES:
            write_video(folder / f"{size}.avi", np.resize(frames, (size, 84, 84)), fps=FPS)
            label(folder / f"{size}.csv", size)
        classifier = trained_classifier(folder)

        def paths(size, out):
            video, out = str(folder / f"{size}.avi"), f"{folder}/{out}-{size}"
            return {"video": video, "out": out, "classifier": classifier}

        in_python(100, paths(100, "warm-up"))
        interfaces = {"Python": in_python, "notebook": in_notebook, "shell": in_shell}
        for interface, timed in interfaces.items():
            for size in SIZES:
                seconds[interface, size] = timed(size, paths(size, interface))
    table = pd.DataFrame(seconds).rename_axis(columns=["", "frames"]).round(2)
    print(f"Wall seconds, on {corpus}", table.to_string(na_rep=""), sep="\n")
    print(f"vtlib --help: {min(command(['--help'])[1] for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
