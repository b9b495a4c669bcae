"""A folder, from the shell: workers, and growth with the input. See docs/results.md."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from baseline import USC, command, label

from vtlib import corpora
from vtlib.corpora import labelled
from vtlib.io import write_video

FRAMES = 800
RUNS = ((4, 2), (40, 2), (40, 1))  # recordings, workers


def main():
    corpus = "timit-masks" if corpora.present("timit-masks") else "phantom"
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(40):
            utterance = labelled.clip(corpus, labelled.SPEAKERS[corpus][number % 8], number // 8)
            video = folder / "in" / str(number // 4) / f"{number}.avi"
            video.parent.mkdir(parents=True, exist_ok=True)
            write_video(video, np.resize(utterance.recording.values, (FRAMES, 68, 68)), fps=USC.fps)
            label(video.with_suffix(".csv"), FRAMES)
        for count, workers, kind in [*((*run, "first") for run in RUNS), (40, 2, "rerun")]:
            out = folder / f"out-{count}-{workers}"
            inputs = folder / "in" / "0" if count == 4 else folder / "in"
            options = ["--preset", "usc-68", "--out", out, "--workers", workers]
            _, wall, peak = command(["analyse", inputs, *options])
            rows.append(
                (count, workers, kind, wall, peak, (out / "report.html").stat().st_size / 1e6)
            )
    columns = ["recordings", "workers", "run", "wall s", "largest process MB", "report MB"]
    print(
        f"{FRAMES} frames each", pd.DataFrame(rows, columns=columns).round(1).to_string(), sep="\n"
    )


if __name__ == "__main__":
    main()
