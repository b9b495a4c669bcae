import io
import tarfile

import numpy as np
import pytest
import torch
import xarray as xr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from vtlib import InputError, splits
from vtlib.classification import linear
from vtlib.corpora import cifar10
from vtlib.replications.van_leeuwen import classification as thesis


def blobs(count, seed):
    """Images whose class is the side on which a blob lies."""
    rng = np.random.default_rng(seed)
    classes, (y, x) = np.arange(count) % 2, np.indices((32, 32))
    images = [np.exp(-((x - 8 - 16 * c) ** 2 + (y - 16) ** 2) / 20) for c in classes]
    return thesis.Labelled(thesis.images_of(images + rng.normal(0, 0.1, (count, 32, 32))), classes)


def accuracy(network, data):
    return (thesis.probabilities(network, data.images).argmax(axis=1) == data.classes).mean()


def test_the_network_learns_repeats_and_looks_at_the_blobs():
    settings = thesis.Settings(batch=16, augmentation=0.05)
    first, second = (thesis.train(blobs(64, 0), 2, settings, epochs=6)[0] for _ in range(2))
    unseen = blobs(100, 1)
    assert accuracy(first, unseen) == 1
    assert np.array_equal(*(thesis.embedding(n, unseen.images) for n in (first, second)))
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in first.modules()) == 8
    maps = thesis.saliency(first, unseen.images)
    assert maps[:, 10:22].mean() > 2 * maps[:, :4].mean()


def test_shuffled_labels_give_the_network_chance():
    # Each unseen image is its own draw of noise, so its guess cannot be right by design.
    rng, settings = np.random.default_rng(0), thesis.Settings(batch=16, augmentation=0)
    train, test = (
        d._replace(classes=rng.permutation(d.classes)) for d in (blobs(64, 0), blobs(400, 1))
    )
    assert accuracy(thesis.train(train, 2, settings, epochs=6)[0], test) == pytest.approx(
        0.5, abs=0.08
    )


def test_augmentation_keeps_to_its_limits():
    torch.manual_seed(0)
    images = torch.zeros(300, 1, 32, 32)
    images[..., 15:17, 15:17] = 1
    assert torch.allclose(thesis.augmented(images, 0), images, atol=1e-5)
    across = thesis.augmented(images, 0.1).sum(dim=(1, 2))
    moved = (across @ torch.arange(32.0) / across.sum(dim=1) - 15.5).abs()
    assert 2.8 < moved.max() < 5  # a tenth of 32 px, and more where it is also zoomed and turned


def tokens(count=300, seed=0):
    """Three classes, which show only in the frames 50 ms before a token's instants."""
    rng = np.random.default_rng(seed)
    classes, start = rng.integers(0, 3, count), 0.2 + 0.3 * np.arange(count)
    values = rng.normal(size=(30 * count + 40, 20)).astype(np.float32)
    values[(100 * start).round().astype(int) - 5, classes] += 6
    coords = {"time": np.arange(len(values)) / 100, "view": ("feature", ["shape"] * 20)}
    features = xr.DataArray(values, coords, ("time", "feature"))
    return linear.examples_of(features, start, start, classes), start


def cross_validated(examples, start):
    recipes, right = [linear.Recipe(("shape",), reach, 0.1) for reach in (0, 0.05)], []
    for train, test in splits.by_time(start, start, 3, gap=0.1):
        inner = splits.by_time(start[train], start[train], 3, gap=0.1)
        model, recipe = linear.fit(examples.rows(train), 3, inner, recipes)
        found = model.probabilities(examples.features.values, examples.frames[test, 0])
        right += list(found.argmax(axis=1) == examples.classes[test])
    return np.mean(right), recipe


def test_nested_validation_finds_that_neighbours_help():
    right, recipe = cross_validated(*tokens())
    assert right > 0.97
    assert recipe.reach_s == 0.05


def test_shuffled_labels_give_ours_chance():
    examples, start = tokens()
    shuffled = examples._replace(classes=np.random.default_rng(1).permutation(examples.classes))
    assert cross_validated(shuffled, start)[0] == pytest.approx(1 / 3, abs=0.08)


def test_the_discriminant_agrees_with_scikit_learn():
    examples, start = tokens()
    middles = examples.features.values[examples.frames[:, 0, 3]]
    folds, plain = splits.by_time(start, start, 3), [linear.Recipe(("shape",), 0, 0)]
    model, _ = linear.fit(examples, 3, folds, plain)
    theirs = LinearDiscriminantAnalysis().fit(middles, examples.classes).predict(middles)
    ours = model.scores(examples.features.values, examples.frames[:, 0]).argmax(axis=1)
    assert (ours == theirs).mean() > 0.99


def test_cifar_is_read_as_grey_and_pretrains(tmp_path, monkeypatch):
    monkeypatch.setenv("VTLIB_CORPORA", str(tmp_path))
    assert not cifar10.present()
    planes = np.zeros((3, 32, 32), np.uint8)
    planes[:, 2, 5] = 30, 60, 90
    cifar10.archive_path().parent.mkdir()
    with tarfile.open(cifar10.archive_path(), "w:gz") as archive:
        files = {"readme.html": b"<p>", "data_batch_1.bin": b"\7", "test_batch.bin": b"\3"}
        for name, label in files.items():
            entry = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            entry.size = len(content := 4 * (label + planes.tobytes()))
            archive.addfile(entry, io.BytesIO(content))
    images, classes = cifar10.load()
    assert classes.tolist() == [7] * 4 + [3] * 4
    assert images[0, 2, 5] == images[0].sum() == pytest.approx(60 / 255)

    start, _ = thesis.train(thesis.Labelled(images, classes), 10, thesis.Settings(), epochs=1)
    tuned, _ = thesis.train(blobs(8, 0), 2, thesis.Settings(), epochs=0, start=start, seed=1)
    assert np.array_equal(*(thesis.embedding(n, images) for n in (start, tuned)))

    cifar10.archive_path().write_bytes(cifar10.archive_path().read_bytes()[:200])
    with pytest.raises(InputError, match="not the binary CIFAR-10"):
        cifar10.load()
