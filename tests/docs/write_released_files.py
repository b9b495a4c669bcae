"""Run with the first release's own code: store one file of each kind, and what it gives."""

import json
from pathlib import Path

import roifile
import torch
import xarray as xr

import vtlib
from vtlib.anomaly import JointDetector, MotionDetector, TranslationDetector, read_cohort
from vtlib.segmentation.network.model import Networks

assert not hasattr(vtlib, "Study")
options = {"preset": "usc-68", "out": "old", "contours": True, "speaker": "ann"}
vtlib.analyse_all("talk.avi", **options)
*_, outlines = vtlib.export_frame("talk.avi", "old/talk.nc", 5)
rois = roifile.roiread(outlines)
rois[2].subpixel_coordinates[:, 0] += 0.5
roifile.roiwrite(outlines, rois, mode="w")
vtlib.analyse_all("talk.avi", **options)
vtlib.analyse_all("first.avi", tracing="mask.png", traced_frame=40, **options)
xr.load_dataset("old/talk.nc").to_netcdf("talk_copy.nc")

torch.manual_seed(0)
networks, image = Networks(), torch.linspace(0, 1, 32 * 32).view(1, 1, 32, 32)
Path("weights.safetensors").write_bytes(networks.to_bytes())
scores = {
    "weights": Networks.load(Path("weights.safetensors")).locator.votes(image).flatten().tolist()
}

classifier = vtlib.PhonemeClassifier.train("manifest.csv")
classifier.save("PhonemeClassifier.safetensors")
scores["phones"] = classifier.predict(
    vtlib.read_recording("talk.avi", preset="usc-68")
).phone.values.tolist()

healthy, (case,) = read_cohort("healthy.csv"), read_cohort("new.csv")
for detector in (
    MotionDetector.fit(healthy),
    JointDetector.fit(healthy),
    TranslationDetector.fit(healthy, kind="CNN", folds=2, epochs=1),
):
    detector.save(f"{type(detector).__name__}.safetensors")
    scores[type(detector).__name__] = detector.score(case).score.item()
Path("scores.json").write_text(json.dumps(scores))
