"""A folder, from the shell: workers, and growth with the input. See docs/results.md."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from baseline import USC, command, label

from vtlib import corpora
from vtlib.io import write_video

LONG_FRAMES, SHORT_FRAMES = 800, 80


def write_study(folder, count, frames):
    clips = corpora.study("timit-masks" if corpora.present("timit-masks") else "phantom")
    distinct = [
        own[number].read().values for number in range(5) for own in clips.by_speaker().values()
    ]
    for number in range(count):
        video = folder / str(number // 4) / f"{number}.avi"
        video.parent.mkdir(parents=True, exist_ok=True)
        write_video(video, np.resize(distinct[number % 40], (frames, 68, 68)), fps=USC.fps)
        label(video.with_suffix(".csv"), frames)


def timed(inputs, out, workers, kind):
    _, wall, peak = command(
        ["analyse", inputs, "--preset", "usc-68", "--out", out, "--workers", workers]
    )
    return {
        "recordings": len(list(out.rglob("*.nc"))),
        "workers": workers,
        "run": kind,
        "wall s": wall,
        "largest process MB": peak,
        "report MB": (out / "report.html").stat().st_size / 1e6,
    }


def main():
    with tempfile.TemporaryDirectory() as name:
        long, short, out = (Path(name, part) for part in ("long", "short", "out"))
        write_study(long, 40, LONG_FRAMES)
        write_study(short, 500, SHORT_FRAMES)
        rows = [
            timed(long / "0", out / "a", 2, "long"),
            timed(long, out / "b", 1, "long"),
            timed(long, out / "c", 2, "long"),
            timed(long, out / "c", 2, "long, up to date"),
            timed(short, out / "d", 2, "short"),
        ]
        (out / "d/0/0.nc").unlink()
        (short / "0/0.avi").unlink()
        rows.append(timed(short, out / "d", 2, "short, tables and report rebuilt"))
    print(f"A long recording has {LONG_FRAMES} frames, and a short one {SHORT_FRAMES}.")
    print(pd.DataFrame(rows).round(1).to_string())


if __name__ == "__main__":
    main()
