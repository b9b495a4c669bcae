"""Batches among links, forks, other drives and workers that die."""

import logging
import ntpath
import os
import subprocess
import sys
import time
from pathlib import Path, PureWindowsPath

import pytest
from distributed import Client, LocalCluster

import vtlib
from vtlib.io import write_video
from vtlib.pipeline import workers
from vtlib.pipeline.outcome import Outcome
from vtlib.study import discovery

FORKING = """
import multiprocessing, cv2, numpy, vtlib

def states(out):
    return set(vtlib.analyse_all("in", out=out, preset="usc-68", workers=2).state)

cv2.setNumThreads(2)
cv2.GaussianBlur(numpy.ones((2000, 2000), "float32"), (9, 9), 2)  # which starts its threads
cv2.resize(numpy.ones((2000, 2000), "float32"), (3000, 3000))
vtlib.analyse("in/a.avi", preset="usc-68")
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(states, ["out"]).get(60))
"""


@pytest.fixture
def folder(utterance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for number, name in enumerate("abc"):
        write_video(f"in/{name}.avi", utterance.recording.values[number:][:4], fps=23.18)
    return Path("in")


def test_links_that_loop_or_repeat_stop_nothing_and_count_once(folder):
    for name in "xy":
        (folder / name).mkdir()
    (folder / "c.avi").rename(folder / "y/c.avi")
    links = {"self": "self", "x/y": "../y", "y/x": "../x", "up": "..", "latest": "y"}
    for link, target in (links | {"0.avi": "a.avi", "lost.avi": "lost.avi"}).items():
        (folder / link).symlink_to(target)
    found = vtlib.analyse_all(folder, out="out", preset="usc-68", dry_run=True)
    assert found.state.to_dict() == {"a": "to do", "b": "to do", "lost": "failed", "y/c": "to do"}


def test_recordings_on_two_windows_drives_get_names_of_their_own(monkeypatch):
    monkeypatch.setattr(discovery, "_absolute", lambda p: PureWindowsPath(ntpath.normpath(p)))
    monkeypatch.setattr(discovery, "stem_of", lambda path: path.stem)
    files = list(map(PureWindowsPath, ["D:/scans/a.avi", "E:/scans/a.avi"]))
    top = discovery._common([PureWindowsPath("C:/lists"), *(file.parent for file in files)])
    assert discovery._names(files, [top, top]) == ["D/scans/a", "E/scans/a"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_a_batch_runs_in_a_forked_child(folder):
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert done.stdout == "{'done'}\n", done.stderr


@pytest.mark.slow
def test_a_recording_that_kills_its_worker_fails_alone(folder, monkeypatch):
    def run(job, *_):
        time.sleep(0.3)
        name = job.recording.name
        return os._exit(1) if name == "a" else (Outcome(name, "failed", error="ran"), "")

    monkeypatch.setattr(workers, "run_job", run)
    with (
        LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"allowed_failures": 0},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False),
    ):
        found = vtlib.analyse_all(folder, out="out", scheduler=cluster.scheduler_address)
    assert "stopped each worker" in found.error["a"]
    assert found.error[["b", "c"]].tolist() == ["ran", "ran"]
