import numpy as np
import pytest
from sklearn.metrics import top_k_accuracy_score

from vtlib.classification import scores


@pytest.mark.parametrize("k", [1, 3, 5])
def test_top_k_agrees_with_scikit_learn(k):
    rng = np.random.default_rng(k)
    found, classes = rng.dirichlet(np.ones(9), 200), rng.integers(0, 9, 200)
    expected = top_k_accuracy_score(classes, found, k=k)
    assert scores.in_top(found, classes, k).mean() == pytest.approx(expected)


def test_ties_get_chance_and_unknowns_get_nothing():
    found = np.array([[0.25] * 4, [np.nan] * 4])
    assert scores.in_top(found, np.array([0, 0]), 3).tolist() == [0.75, 0]


def test_merging_adds_the_probabilities_of_a_pair():
    found, classes = np.array([[0.3, 0.3, 0.4]]), np.array([1])
    assert scores.in_top(found, classes) == 0
    assert scores.in_top(*scores.voicing_merged(found, classes, ["S", "Z", "M"])) == 1


def test_confusion_is_the_mean_probability_by_class():
    found = np.array([[1, 0], [0.5, 0.5], [0.2, 0.8]])
    matrix = scores.probability_confusion(found, np.array([0, 0, 1]))
    assert matrix.tolist() == [[0.75, 0.25], [0.2, 0.8]]


def test_shapes_agree_however_they_are_turned():
    diagram = np.array(list(scores.VOWEL_DIAGRAM.values()))
    turned = 7 * diagram @ [[0.6, 0.8], [0.8, -0.6]] + 3
    assert scores.shape_agreement(turned, diagram) == pytest.approx((1, 0.001))
    noise = np.random.default_rng(0).normal(size=diagram.shape)
    assert scores.shape_agreement(noise, diagram)[1] > 0.05
