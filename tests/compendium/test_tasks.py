import os
import pickle
from functools import partial

import pytest

from vtlib.compendium.task_keys import task_keys
from vtlib.compendium.tasks import run_cached
from vtlib.splits import Fold


def test_a_finished_task_is_read_after_its_class_has_moved(tmp_path):
    task = partial(Fold, 1, 2)
    stored = pickle.dumps(task(), protocol=2).replace(b"vtlib.splits", b"vtlib.folds")
    (tmp_path / f"{task_keys([task])[0]}.pickle").write_bytes(stored)
    assert run_cached([task], tmp_path, progress=lambda done, total: None) == [Fold(1, 2)]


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
