"""How unlike the healthy a recording is."""

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from vtlib.anomaly.audio import corr2d

NU = 0.5


def errors_of(made: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Over a recording's crops: Corr2D, then the RMS error in dB of each quarter of the bands."""
    squares = (true - made).reshape(len(true), 4, -1) ** 2
    return np.array([corr2d(made, true).mean(), *np.sqrt(squares.mean(axis=(0, 2)))])


def svm_scores(healthy: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """By an RBF one-class SVM on standardised rows. Above 0 is outside its boundary."""
    model = make_pipeline(StandardScaler(), OneClassSVM(nu=NU, gamma="scale")).fit(healthy)
    return -model.decision_function(tested)
