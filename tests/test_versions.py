"""Each kind of stored file has a format version, and a newer one is refused and left as it is."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import safetensors.numpy
import torch

import vtlib
from vtlib.io import write_video
from vtlib.segmentation.network import model
from vtlib.segmentation.network.weights import weights_file

NEWER = pytest.raises(vtlib.InputError, match="format version 2, so a newer vtlib")


@pytest.fixture(autouse=True)
def analysed(utterance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("a.avi", utterance.recording.values[:4], fps=23.18)
    vtlib.analyse("a.avi", preset="usc-68", out="out").close()
    vtlib.export_frame("a.avi", "out/a.nc", 1)


def refused_untouched(path):
    before = Path(path).read_bytes()
    with NEWER:
        vtlib.analyse("a.avi", preset="usc-68", fps=25, out="out", fresh=True)
    return Path(path).read_bytes() == before


def test_a_result():
    with h5py.File("out/a.nc", "a") as file:
        assert file.attrs["vtlib_version"] == vtlib.__version__
        file.attrs["format_version"] = 2
    assert refused_untouched("out/a.nc") and not len(vtlib.Study("out"))
    with NEWER:
        vtlib.open_results("out/a.nc")
    with NEWER:
        vtlib.compare("out", "out")


def test_tables():
    path = Path("out/dictionary.csv")
    path.write_text(path.read_text().replace(",1,", ",2,"))
    assert refused_untouched(path)


def test_corrections():
    Path("out/a.corrections/.proposed/format_version").write_text("2")
    assert refused_untouched("out/a.nc")
    with NEWER:
        vtlib.export_frame("a.avi", "out/a.nc", 2)


def test_weights_and_models():
    safetensors.numpy.save_file(
        safetensors.numpy.load_file(weights_file()), "w", {"format_version": "2"}
    )
    with NEWER:
        vtlib.analyse("a.avi", preset="usc-68", weights="w")
    notes = {"kind": "phoneme classifier", "format_version": "2"}
    safetensors.numpy.save_file({"a": np.zeros(1)}, "model", notes)
    with NEWER:
        vtlib.PhonemeClassifier.load("model")


def test_weights_carry_their_own_layer_sizes():
    networks = model.Networks({"locator": (4, 6, 8), "outliner": (8, 8, 12, 16)})
    Path("w").write_bytes(networks.to_bytes())
    image = torch.rand(1, 1, 32, 32, generator=torch.Generator().manual_seed(0))
    loaded = model.Networks.load(Path("w"))
    assert torch.allclose(loaded.locator.votes(image), networks.locator.votes(image), atol=0.01)
