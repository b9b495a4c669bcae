"""CPU time beside the thesis's route, in one run. See docs/results.md."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import torch
from skimage.segmentation import chan_vese

import vtlib
from vtlib import corpora, phantom
from vtlib.compendium import published
from vtlib.corpora import labelled
from vtlib.distance import thinning
from vtlib.io import write_labels, write_video
from vtlib.pipeline.tables import write_tables
from vtlib.replications.hebbar.labels import LabelledClip
from vtlib.replications.hebbar.learning import FrameSpan, predict
from vtlib.replications.hebbar.networks import EncoderDecoder, Recurrent
from vtlib.replications.van_leeuwen import segmentation as thesis
from vtlib.schema import PRESETS, REGIONS, make_recording, make_regions
from vtlib.segmentation.pipeline import METHODS
from vtlib.study.results import ResultsFolder

USC = PRESETS["usc-68"]


def cpu_ms(work, frames):
    """Milliseconds of CPU for each frame, on all threads."""
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start) / frames


def command(arguments):
    """The CPU seconds, wall seconds and peak MB of a whole `vtlib` command."""
    start = time.perf_counter()
    # Started by a small process, since a child's peak memory counts from its parent's.
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    program = Path(sys.executable).with_name("vtlib")
    used = subprocess.check_output([sys.executable, "-c", launcher, program, *map(str, arguments)])
    cpu, peak = map(float, used.split())
    return cpu, time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10)


def thesis_parameters():
    table = published("thesis-table-3.7.2").pivot(index="row", columns="column", values="value")
    table = table.loc[list(thesis.LIMITS)].fillna(6)  # one grid size is illegible
    return [
        thesis.Parameters(*table[region][:5], *table[region][5:].astype(int)) for region in REGIONS
    ]


def scikit_image_solver(image, start, **weights):
    return chan_vese(image, init_level_set=start, max_num_iter=150, tol=1e-3, **weights)


def time_steps(recording, regions, traced, sample):
    nose = thesis.nose_tip(recording)
    picks = np.linspace(0, len(recording) - 1, sample).astype(int)
    images, masks = (thesis.crop(array[picks], nose).values for array in (recording, regions))
    starts = thesis.crop(traced.regions.expand_dims("time"), nose).values[0]
    jobs = list(zip(starts, thesis_parameters(), strict=True))

    def level_sets(images, **solver):
        return [[thesis.segment_region(i, *job, **solver) for job in jobs] for i in images]

    def thin(masks):
        return [thinning.thin(thinning.upscale(frame > 0.5)) for frame in masks]

    def segment(method):
        given = {"tracing": traced.regions, "traced_on": traced.recording}
        return lambda frames: vtlib.segment(frames, method=method, **given)

    steps = {
        "thesis: three level sets": (lambda i: level_sets(i, solver=scikit_image_solver), images),
        "thesis: upscale and thin": (thin, masks),
        "the same level sets, compiled": (level_sets, images),
        **{f"vtlib.segment, {method}": (segment(method), recording) for method in METHODS},
        "vtlib.distance_function": (vtlib.distance_function, regions),
    }
    times = {}
    for name, (work, frames) in steps.items():
        work(frames[:2])
        times[name] = cpu_ms(lambda: work(frames), len(frames))  # noqa: B023
    return pd.Series(times)


def label(path, frames):
    """Twelve phones a second, as in running speech."""
    starts = np.arange(0, frames / USC.fps, 1 / 12)
    phones = np.resize(["P", "AA", "T", "IY", "K"], len(starts))
    pd.DataFrame({"start": starts, "end": starts + 1 / 12, "phone": phones}).to_csv(path)


def time_articulation(recording, folder):
    """What follows the distance function, beside the whole of `vtlib.analyse`."""
    label(folder / "labels.csv", len(recording))
    options = {"out": folder / "articulation", "labels": folder / "labels.csv", "progress": False}
    results = [folder / "articulation" / "recording.nc"]
    vtlib.analyse(recording, **options).close()
    results[0].unlink()  # or it would be up to date
    regions = vtlib.segment(recording)
    profile = vtlib.distance_function(regions, gridlines=True)

    def tables(profiles):
        out = Path(tempfile.mkdtemp(dir=folder))  # or they would be up to date
        write_tables(ResultsFolder(options["out"]).scan()[0], out, "", profiles=profiles)

    steps = {
        "vtlib.analyse, all steps": lambda: vtlib.analyse(recording, **options).close(),
        "of which constrictions": lambda: vtlib.constrictions(regions, recording, profile=profile),
        "of which gestures and tables": lambda: tables(profiles=False),
        "profiles.csv, on request": lambda: tables(profiles=True),
        "vtlib.compare, of two such": lambda: vtlib.compare(results, results),
    }
    return pd.Series({name: cpu_ms(work, len(recording)) for name, work in steps.items()})


def time_commands(recording, traced, sizes, folder):
    write_labels(folder / "mask.png", traced.regions)
    write_video(folder / "traced.avi", traced.recording.values[None], fps=USC.fps)
    tracing = ["--tracing", folder / "mask.png", "--traced-on", folder / "traced.avi"]
    rows = []
    for size in sizes:
        video = folder / f"{size}.avi"
        write_video(video, np.resize(recording.values, (size, *recording.shape[1:])), fps=USC.fps)
        label(video.with_suffix(".csv"), size)
        for method in METHODS:
            out = folder / f"{method}-{size}"
            options = ["--preset", "usc-68", "--method", method, "--out", out, *tracing]
            cpu, wall, peak = command(["analyse", video, *options])
            rows.append((method, size, 1000 * cpu / size, wall, peak))
    return pd.DataFrame(rows, columns=["method", "frames", "CPU ms/frame", "wall s", "peak MB"])


def time_contours(recording):
    """Frames a second of wall time. The paper's model has every core; its weights cost no time."""
    model = Recurrent(EncoderDecoder(14)).to(memory_format=torch.channels_last)
    phones = phantom.SENTENCES[0]
    fine = phantom.simulate(phantom.Speaker.from_seed(7), phones, preset="usc-84").recording
    clip = LabelledClip(fine, np.zeros(fine.shape, np.uint8), (), "")
    steps = {
        "Hebbar et al., label maps at 84 px": (
            lambda: predict(model, clip, FrameSpan(28)),
            len(fine),
        ),
        "vtlib.detect_contours, 84 px": (lambda: vtlib.detect_contours(fine), len(fine)),
        "vtlib.detect_contours, 68 px": (lambda: vtlib.detect_contours(recording), len(recording)),
    }
    rates = {}
    for name, (work, count) in steps.items():
        work()
        start = time.perf_counter()
        cpu = cpu_ms(work, count)
        rates[name] = count / (time.perf_counter() - start), cpu
    table = pd.DataFrame(rates, ["frames/s", "CPU ms/frame"]).T
    return table.assign(**{"ratio of rates": table["frames/s"] / table["frames/s"].iloc[0]})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 100, 10_000])
    parser.add_argument("--sample", type=int, default=100, help="frames for the thesis's route")
    options = parser.parse_args()
    corpus, speaker = ("timit-masks", "M4") if corpora.present("timit-masks") else ("phantom", "P7")
    print(f"{corpus}, speaker {speaker}; {platform.machine()}, {os.cpu_count()} cores")
    own = corpora.study(corpus).by_speaker()[speaker]
    clips = [clip.load() for clip in own[1:]]
    frames, masks = (np.concatenate([c[name] for c in clips]) for name in ("recording", "regions"))
    recording = make_recording(frames, pixel_mm=USC.pixel_mm, fps=USC.fps)
    traced = labelled.protocol_tracing(own)

    cv2.setNumThreads(1)  # idle threads would be charged to the baseline
    times = time_steps(recording, make_regions(masks, like=recording), traced, options.sample)
    level_sets, thin = times.iloc[:2]
    baseline = [
        thin if "thin" in name or "distance" in name else level_sets for name in times.index
    ]
    steps = pd.DataFrame({"CPU ms/frame": times, "speed-up": baseline / times})
    print(steps.round(2).to_string(), end="\n\n", flush=True)

    print(time_contours(recording).round(2).to_string(), end="\n\n", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        later = time_articulation(recording, Path(folder))
        print(later.to_frame("CPU ms/frame").round(2).to_string(), end="\n\n", flush=True)
        commands = time_commands(recording, traced, options.sizes, Path(folder))
    commands["speed-up"] = (level_sets + thin) / commands["CPU ms/frame"]
    print("vtlib analyse, start-up and writing included", commands.round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main()
