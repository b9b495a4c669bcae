"""Shift-Tab is the manual: each public name explains its parameters, and its example runs."""

import doctest
import inspect
import re
import subprocess
import sys
from operator import attrgetter

import numpy as np
import pytest

import vtlib

IN_MODULES = {
    "io": "read_tokens read_sound write_labels tracks.read_track",
    "articulation": "tables.token_table bursts.tokens_in",
    "metrics": "segmentation_scores",
    "anomaly": "read_cohort MotionDetector JointDetector TranslationDetector",
    "phantom": "simulate simulate_poses speak formants pose_of exact_geometry tokens_of "
    "tagged.say_tagged",
    "corpora": "study",
    "compendium": "published",
}
PUBLIC = [name for name in vtlib.__all__ if name != "InputError"]
PUBLIC += [f"{module}.{name}" for module, names in IN_MODULES.items() for name in names.split()]


@pytest.mark.parametrize("name", PUBLIC)
def test_every_parameter_is_a_real_one_and_is_explained(name):
    functions = [attrgetter(name)(vtlib)]
    if inspect.isclass(kind := functions[0]):
        methods = ("train", "fit", "predict", "score", "save", "load", "select")
        functions = [getattr(kind, method) for method in methods if hasattr(kind, method)]
    for function in functions:
        parameters = set(inspect.signature(function).parameters) - {"self"}
        assert "options" not in parameters
        assert parameters <= set(re.findall(r"\w+", function.__doc__.split("Examples")[0]))


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, reader):
    text, names = attrgetter(name)(vtlib).__doc__, {"vtlib": vtlib, "np": np}
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    failed, tried = doctest.DocTestRunner(verbose=False).run(example)
    assert tried and not failed


@pytest.mark.slow
def test_documented_modules_need_only_a_plain_import():
    modules = ["distance.thinning", "schema.make_recording", "plots.frames", "__version__"]
    code = "; ".join(["import vtlib", *(f"vtlib.{name}" for name in [*reversed(PUBLIC), *modules])])
    subprocess.run([sys.executable, "-c", code], check=True)
