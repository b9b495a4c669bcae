import pickle
from functools import partial

import numpy as np
import pytest

from vtlib import fingerprint
from vtlib.compendium.task_keys import task_keys
from vtlib.schema import make_recording

SOURCES = {
    "__init__.py": "",
    "__init__.pyi": "from .method import fit as fit\nfrom . import plots as plots",
    "maths.py": "ONE = 1\nTWO = 2\ndef twice(x: int) -> int:\n    return x + x",
    "plots.py": "from . import maths\ndef draw():\n    return maths.TWO",
    "method/__init__.py": "from vtlib.method.a import fit",
    "method/a.py": "def fit():\n    from vtlib import maths\n    maths.twice(maths.ONE), __file__",
    "method/weights/net.bin": "123",
}
CELL = """
from dataclasses import dataclass
SCALE, COLOUR = 2, "red"

@dataclass
class Settings:
    steps: int = 5

def helper(x):
    return [SCALE * v for v in x if v not in {"a", "b"}]

def task(x, offset=1):
    from vtlib.method import fit
    return helper(x) + offset + Settings().steps + fit()
"""


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Changes a stand-in for vtlib's files."""
    package = tmp_path / "vtlib"
    for name, source in SOURCES.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(source)
    monkeypatch.setattr(fingerprint, "PACKAGE", package)
    return lambda name, old, new: (package / name).write_text(SOURCES[name].replace(old, new))


def key_of(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    return task_keys([namespace["task"]])


def everything():
    """As a result, a notebook and a task see the function `fit`."""
    _, used = fingerprint.of_script(["import vtlib", "vtlib.fit()"])
    return [fingerprint.of_names("vtlib.fit").digest, used.digest, key_of(CELL)]


@pytest.mark.parametrize(
    ("file", "old", "new", "same"),
    [
        ("maths.py", "ONE = 1", '"""Described."""\nONE = (1)  # commented\n"""One."""', True),
        ("maths.py", "    return", '    """Double it."""\n    return', True),
        ("maths.py", "x: int", "x: float", True),
        ("maths.py", "TWO = 2", "TWO = 3", True),
        ("plots.py", "TWO", "ONE", True),
        ("maths.py", "ONE = 1", "ONE = 1.0", False),
        ("maths.py", "ONE = 1", "ONE = 1\nONE += 1", False),
        ("maths.py", "ONE = 1", "ONE = 1\nfor ONE in [2]:\n    pass", False),
        ("maths.py", "ONE = 1", "if TWO:\n    ONE = 1", False),
        ("maths.py", "x + x", "x * x", False),
        ("method/weights/net.bin", "3", "4", False),
    ],
)
def test_only_code_that_is_reached_counts(edit, file, old, new, same):
    before = everything()
    edit(file, old, new)
    assert [a == b for a, b in zip(before, everything(), strict=True)] == [same] * 3


def test_moving_and_renaming_a_module_changes_nothing(edit):
    before = everything()
    (fingerprint.PACKAGE / "maths.py").rename(fingerprint.PACKAGE / "method/sums.py")
    edit("method/a.py", "vtlib import maths", "vtlib.method import sums as maths")
    assert everything() == before
    assert list(fingerprint.of_names("vtlib.fit").modules) == [
        "vtlib.method.a",
        "vtlib.method.sums",
    ]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("red", "blue", True),
        ("def task", "# A comment.\n\ndef task", True),
        ("(x):\n", '(x):\n    """Described."""\n', True),
        ("= 2,", "= 3,", False),
        ("SCALE * v", "SCALE + v", False),
        ("offset=1", "offset=2", False),
        ("int = 5", "int = 6", False),
    ],
)
def test_a_key_follows_what_the_function_reads(edit, old, new, same):
    assert (key_of(CELL) == key_of(CELL.replace(old, new))) == same


def test_a_key_follows_the_content_of_arrays():
    def task(value, pixel_mm):
        recording = make_recording(np.full((1, 2, 2), value), pixel_mm=pixel_mm, fps=1)
        return partial(make_recording, recording)

    first, *others = task_keys([task(0, 1), task(0, 1), task(1, 1), task(0, 2)])
    assert first == others[0] and len(set(others)) == 3


def test_a_network_is_known_by_its_weights():
    import torch

    network = torch.nn.Conv2d(2, 3, 3).to(memory_format=torch.channels_last)
    first, second = (pickle.loads(pickle.dumps(network)) for _ in range(2))
    assert task_keys([first]) == task_keys([second])
    second.bias.data[0] += 1
    assert task_keys([first]) != task_keys([second])
