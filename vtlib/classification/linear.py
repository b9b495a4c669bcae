"""Our classifier: principal components of a few frames, then a linear discriminant."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.linalg import solve
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.covariance import shrunk_covariance
from sklearn.decomposition import PCA

from vtlib.splits import Fold

OFFSETS_S = np.array([-0.1, -0.05, -0.025, 0, 0.025, 0.05, 0.1])
INSTANTS = (0.5, 0.3, 0.7)  # of a token's length: all three train, and the first is tested
COMPONENTS = 40  # of each view
MAX_PCA_ROWS = 5000
_NOW = len(OFFSETS_S) // 2


class Recipe(NamedTuple):
    views: tuple[str, ...]
    reach_s: float
    """How far the neighbouring frames go, to either side."""
    shrinkage: float


_VIEWS = ("shape",), ("picture",), ("shape", "strips", "picture")
RECIPES = tuple(Recipe(*each) for each in product(_VIEWS, (0, 0.05, 0.1), (0.05, 0.3)))


class TokenFeatures(NamedTuple):
    features: xr.DataArray
    """``(frame, feature)``, with the coordinate ``view``."""
    frames: np.ndarray
    """``(token, instant, offset)`` rows of `features`."""
    classes: np.ndarray

    def rows(self, chosen: np.ndarray) -> "TokenFeatures":
        return TokenFeatures(self.features, self.frames[chosen], self.classes[chosen])


class Model(NamedTuple):
    """Scores are the sum over offsets of ``(features - mean) @ weights``, plus `bias`."""

    mean: np.ndarray
    weights: np.ndarray
    """``(offset, feature, class)``"""
    bias: np.ndarray

    def scores(self, features: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """For ``(n, offset)`` rows of `features`. An unknown neighbour counts as average."""
        parts = (features - self.mean) @ self.weights
        total = np.nansum(parts[np.arange(len(OFFSETS_S)), frames], axis=1) + self.bias
        return np.where(np.isnan(features[frames[:, _NOW], :1]), np.nan, total)

    def probabilities(self, features: np.ndarray, frames: np.ndarray) -> np.ndarray:
        return softmax(self.scores(features, frames), axis=1)


def frames_around(time: np.ndarray, instants: np.ndarray) -> np.ndarray:
    """For each of `instants`, the nearest frame at each of `OFFSETS_S`, along a new last axis."""
    positions = np.interp(np.add.outer(instants, OFFSETS_S), time, np.arange(len(time)))
    return positions.round().astype(int)


def examples_of(
    features: xr.DataArray, start: np.ndarray, end: np.ndarray, classes: np.ndarray
) -> TokenFeatures:
    """The tokens of one recording. Only the frames that they use are kept."""
    instants = np.array([np.add(start, share * np.subtract(end, start)) for share in INSTANTS]).T
    frames = frames_around(features["time"].values, instants)
    used, rows = np.unique(frames, return_inverse=True)
    return TokenFeatures(features[used], rows.reshape(frames.shape), np.asarray(classes))


def joined(parts: Sequence[TokenFeatures]) -> TokenFeatures:
    firsts = np.cumsum([0, *(len(part.features) for part in parts)])
    values = np.concatenate([part.features.values for part in parts])
    return TokenFeatures(
        xr.DataArray(values, {"view": parts[0].features["view"]}, parts[0].features.dims),
        np.concatenate([part.frames + first for part, first in zip(parts, firsts, strict=False)]),
        np.concatenate([part.classes for part in parts]),
    )


def fit(
    examples: TokenFeatures,
    class_count: int,
    folds: Sequence[Fold],
    recipes: Sequence[Recipe] = RECIPES,
) -> tuple[Model, Recipe]:
    """Train with the recipe that has the least cross-entropy over `folds` of these examples.

    A discriminant is overconfident, so the same folds also set the scale of its scores.
    """
    if (examples.frames == examples.frames[:, :1, :1]).all():  # stills have no neighbours
        recipes = list(dict.fromkeys(recipe._replace(reach_s=0) for recipe in recipes))
    features, scores = examples.features.values, []
    for train, test in folds:
        used, rows = np.unique(examples.frames[test, 0], return_inverse=True)
        models = _fit_each(examples.rows(train), class_count, recipes)
        scores.append([model.scores(features[used], rows) for model in models])
    classes = examples.classes[np.concatenate([fold.test for fold in folds])]
    losses, scales = zip(*(_scale(s, classes) for s in np.hstack(scores)), strict=True)
    best = int(np.argmin(losses))
    (model,) = _fit_each(examples, class_count, [recipes[best]])
    return Model(model.mean, model.weights * scales[best], model.bias * scales[best]), recipes[best]


def _fit_each(examples: TokenFeatures, class_count: int, recipes: Sequence[Recipe]) -> list[Model]:
    frames = examples.frames.reshape(-1, len(OFFSETS_S))
    classes = examples.classes.repeat(len(INSTANTS))
    # A still, or a short token, is the same frame at each instant.
    _, distinct = np.unique(frames[:, _NOW] * class_count + classes, return_index=True)
    distinct = distinct[np.isfinite(examples.features.values[frames[distinct, _NOW], 0])]
    used, frames = np.unique(frames[distinct], return_inverse=True)
    features, classes = examples.features.values[used], classes[distinct]
    mean = features[frames[:, _NOW]].mean(axis=0)
    features = np.nan_to_num(features - mean)
    sample = features[frames[:: len(frames) // MAX_PCA_ROWS + 1, _NOW]]
    views = dict.fromkeys(view for recipe in recipes for view in recipe.views)
    axes = {view: _components(sample, examples.features["view"].values == view) for view in views}
    reduced = {view: features @ axes[view] for view in views}
    models = []
    for recipe in recipes:
        near = abs(OFFSETS_S) <= recipe.reach_s
        inputs = np.hstack([reduced[view] for view in recipe.views])[frames[:, near]]
        slopes, bias = _discriminant(inputs.reshape(len(inputs), -1), classes, class_count, recipe)
        weights = np.zeros((len(OFFSETS_S), len(mean), class_count), np.float32)
        projection = np.hstack([axes[view] for view in recipe.views])
        weights[near] = projection @ slopes.reshape(near.sum(), -1, class_count)
        models.append(Model(mean, weights, bias))
    return models


def _components(sample: np.ndarray, in_view: np.ndarray) -> np.ndarray:
    """``(feature, component)``, scaled so that each view has the same variance."""
    pca = PCA(min(COMPONENTS, len(sample) - 1, in_view.sum()), random_state=0)
    pca.fit(sample[:, in_view])
    axes = np.zeros((len(in_view), pca.n_components_), np.float32)
    axes[in_view] = pca.components_.T / np.sqrt(pca.explained_variance_.sum())
    return axes


def _discriminant(
    inputs: np.ndarray, classes: np.ndarray, class_count: int, recipe: Recipe
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and biases of Fisher's discriminant. A class that never came has no chance.

    scikit-learn's takes a covariance for each class, which is too slow for nested validation.
    """
    counts = np.bincount(classes, minlength=class_count)
    means = np.eye(class_count, dtype=np.float32)[classes].T @ inputs / counts.clip(1)[:, None]
    spread = shrunk_covariance(np.cov(inputs - means[classes], rowvar=False), recipe.shrinkage)
    slopes = solve(spread + 1e-9 * np.eye(len(spread)), means.T, assume_a="pos")
    bias = np.log(counts.clip(1) / len(classes)) - (means.T * slopes).sum(axis=0) / 2
    return np.float32(slopes), np.float32(np.where(counts, bias, -np.inf))  # type: ignore[return-value]


def _scale(scores: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
    """The least cross-entropy of `scores`, and the factor that gives it."""
    scored = np.isfinite(scores[np.arange(len(classes)), classes])
    scores, classes = scores[scored], classes[scored]

    def loss(factor: float) -> float:
        return -log_softmax(factor * scores, axis=1)[np.arange(len(classes)), classes].mean()

    best = minimize_scalar(loss, bounds=(0.005, 2))
    return float(best.fun), float(best.x)
