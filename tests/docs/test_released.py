"""What the first release stored still opens whole, and the examples of its docs still run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
import xarray as xr

import vtlib
from vtlib.segmentation.network.model import Networks

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stored(release, readers_files, tmp_path_factory):
    folder = shutil.copytree(readers_files, tmp_path_factory.mktemp("stored") / "files")
    script, environment = (
        Path(__file__).with_name("write_released_files.py"),
        {"PYTHONPATH": str(release)},
    )
    subprocess.run([sys.executable, script], cwd=folder, env=os.environ | environment, check=True)
    return folder


@pytest.fixture
def scores(stored, monkeypatch):
    monkeypatch.chdir(stored)
    return json.loads(Path("scores.json").read_text())


def test_results_open_whole_and_give_the_same_tables(scores):
    with vtlib.open_results("old/talk.nc") as result:
        xr.testing.assert_identical(result, xr.load_dataset("talk_copy.nc"))
        assert {"contours", "token_phone"} <= set(result)
    for name in ("frames", "tokens"):
        then = pd.read_csv(f"old/{name}.csv").sort_values("recording", kind="stable")
        now = getattr(vtlib.Study("old"), name)
        assert list(now) == list(then) and now.phone.tolist() == then.phone.fillna("").tolist()
        numbers = list(then.select_dtypes("number").dropna(axis=1, how="all"))
        difference = now[numbers].to_numpy(float, na_value=0) - then[numbers].fillna(0).to_numpy()
        assert abs(difference).max() < 0.006
    assert vtlib.compare("old/talk.nc", "old/talk.nc").changes.empty


def test_a_rerun_keeps_their_options_and_corrections_and_loses_nothing(scores):
    shutil.copytree("old", "rerun")
    found = vtlib.analyse_all(["talk.avi", "first.avi"], out="rerun")
    assert found.tracing.to_dict() == {"talk": "frame5.zip", "first": "mask.png"}
    with vtlib.open_results("rerun/talk.nc") as now, vtlib.open_results("old/talk.nc") as then:
        assert set(now) == set(then) and (now.speaker, now.pixel_mm) == ("ann", then.pixel_mm)
        xr.testing.assert_equal(now.regions[5], then.regions[5])
    (kept,) = Path("rerun/replaced").glob("talk-*.nc")
    assert kept.read_bytes() == Path("old/talk.nc").read_bytes()
    assert Path("old/.previews").exists() and not Path("rerun/.previews").exists()


def test_weights_and_classifiers_give_what_they_gave(scores):
    image = torch.linspace(0, 1, 32 * 32).view(1, 1, 32, 32)
    votes = Networks.load(Path("weights.safetensors")).locator.votes(image)
    assert votes.flatten().tolist() == pytest.approx(scores["weights"], abs=1e-5)
    classifier = vtlib.PhonemeClassifier.load("PhonemeClassifier.safetensors")
    phones = classifier.predict(vtlib.read_recording("talk.avi", preset="usc-68")).phone
    assert (phones.values == scores["phones"]).mean() > 0.95  # the outlines have moved slightly


@pytest.mark.parametrize("name", ["MotionDetector", "JointDetector", "TranslationDetector"])
def test_detectors_score_as_they_did(scores, name):
    detector = getattr(vtlib.anomaly, name).load(f"{name}.safetensors")
    (case,) = vtlib.anomaly.read_cohort("new.csv")
    assert detector.score(case).score.item() == pytest.approx(scores[name], rel=1e-4)
