import os
import pickle
from functools import partial

import numpy as np
import pytest

from vtlib.compendium import dependencies
from vtlib.compendium.task_keys import task_key
from vtlib.compendium.tasks import run_cached
from vtlib.schema import make_recording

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
    return helper(x) + offset + Settings().steps
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A stand-in for vtlib's files."""
    sources = {
        "__init__.py": "",
        "__init__.pyi": "from .plots import draw as draw",
        "maths.py": "ONE = 1",
        "plots.py": "from . import maths",
        "method/__init__.py": "from vtlib.method.a import fit\nfrom vtlib.method.b import other",
        "method/a.py": "def fit():\n    from vtlib import maths",
        "method/b.py": "other = 0",
        "method/weights/net.bin": "123",
    }
    for name, source in sources.items():
        (tmp_path / "vtlib" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vtlib" / name).write_text(source)
    monkeypatch.setattr(dependencies, "PACKAGE", tmp_path / "vtlib")
    return tmp_path / "vtlib"


def key_of(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    return task_key(namespace["task"], {})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from vtlib.method import fit", {"maths.py", "method/a.py", "method/weights/net.bin"}),
        ("import vtlib, numpy", {"__init__.pyi", "plots.py", "maths.py"}),
        ("from vtlib import draw", {"plots.py", "maths.py"}),
    ],
)
def test_files_used(package, source, expected):
    used = dependencies.files_used(dependencies.imported_modules(source))
    assert set(used) == {f"vtlib/{name}" for name in expected}


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("red", "blue", True),
        ("def task", "# A comment.\n\ndef task", True),
        ("= 2,", "= 3,", False),
        ("SCALE * v", "SCALE + v", False),
        ("offset=1", "offset=2", False),
        ("int = 5", "int = 6", False),
    ],
)
def test_a_key_follows_what_the_function_reads(package, old, new, same):
    assert (key_of(CELL) == key_of(CELL.replace(old, new))) == same


@pytest.mark.parametrize(
    ("file", "content", "same"),
    [
        ("plots.py", "changed = True", True),
        ("maths.py", '"""Described."""\nONE = 1  # and commented', True),
        ("maths.py", "ONE = 2", False),
        ("method/weights/net.bin", "124", False),
    ],
)
def test_a_key_follows_the_modules_that_the_function_uses(package, file, content, same):
    before = key_of(CELL)
    (package / file).write_text(content)
    assert (key_of(CELL) == before) == same


def test_a_key_follows_the_content_of_arrays():
    def key(value, pixel_mm):
        recording = make_recording(np.full((1, 2, 2), value), pixel_mm=pixel_mm, fps=1)
        return task_key(partial(make_recording, recording), {})

    assert key(0, 1) == key(0, 1)
    assert len({key(0, 1), key(1, 1), key(0, 2)}) == 3


def test_finished_tasks_survive_a_failure(tmp_path):
    def task(number):
        if number == 3 and not (tmp_path / "mended").exists():
            raise ZeroDivisionError("from the task")
        with (tmp_path / "calls").open("a") as calls:
            calls.write(str(number))
        return number, os.environ["PYTHONHASHSEED"]

    def run(*numbers):
        tasks = [partial(task, number) for number in numbers]
        return run_cached(tasks, tmp_path / "cache", progress=lambda done, total: None)

    run(1, 2)
    with pytest.raises(ZeroDivisionError, match="from the task"):
        run(1, 2, 3)
    (tmp_path / "mended").touch()
    assert run(3, 2, 1) == [(3, "1"), (2, "1"), (1, "1")]
    assert sorted((tmp_path / "calls").read_text()) == ["1", "2", "3"]


def test_a_network_is_known_by_its_weights():
    import torch

    network = torch.nn.Conv2d(2, 3, 3).to(memory_format=torch.channels_last)
    first, second = (pickle.loads(pickle.dumps(network)) for _ in range(2))
    assert task_key(first, {}) == task_key(second, {})
    second.bias.data[0] += 1
    assert task_key(first, {}) != task_key(second, {})
