"""The notebooks as people run them in JupyterLab."""

import os
import time
from pathlib import Path

import matplotlib
import nbformat
import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel

import vtlib
from vtlib import phantom
from vtlib.io import write_labels, write_video

TUTORIAL = Path(__file__).parents[2] / "notebooks/07_own_recordings.ipynb"
START = """
import pathlib, time
from vtlib.compendium import Results

results = Results("01_toy")

def task(number):
    if pathlib.Path("slow").exists():
        pathlib.Path("started").touch()
        time.sleep(600)
    return number**2
"""

pytestmark = pytest.mark.slow


def test_tasks_run_again_after_the_stop_button(toy):
    manager, client = start_new_kernel(env=os.environ | {"DASK_NUM_WORKERS": "1"})

    def stop(code):
        Path("started").unlink(missing_ok=True)
        client.execute(code, stop_on_error=False)
        deadline = time.monotonic() + 120
        while not Path("started").exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        manager.interrupt_kernel()
        assert client.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"

    def run(code):
        assert client.execute_interactive(code, timeout=60)["content"]["status"] == "ok"

    try:
        run(START)
        Path("slow").touch()
        stop("results.map(task, [1, 2])")
        Path("slow").unlink()
        run("assert results.map(task, [1, 2]) == [1, 4]")
        stop("pathlib.Path('started').touch(); time.sleep(600)")  # while the workers are idle
        run("assert results.map(task, [3]) == [9]")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def run_tutorial(**parameters):
    matplotlib.use("agg")
    names = {}
    for cell in nbformat.read(TUTORIAL, 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            names |= parameters if "parameters" in cell.metadata.get("tags", ()) else {}


@pytest.fixture
def study(toy, utterance):
    Path("study").mkdir()
    write_video("study/talk.avi", utterance.recording.values, fps=23.18)
    phantom.tokens_of(utterance).to_csv("study/talk.csv")
    return toy.root / "study"


def plotted():
    (file,) = Path("data").rglob("lips-by-phone_own.csv")
    return set(pd.read_csv(file).recording)


def test_the_tutorial_keeps_a_users_results_and_takes_their_correction(study, utterance):
    run_tutorial(folder=str(study))
    write_labels("study_results/talk.corrections/frame20.png", utterance.regions[20])
    run_tutorial(folder=str(study))
    with vtlib.open_results("study_results/talk.nc") as result:
        assert result.corrected_frames == "20"


def test_the_tutorial_plots_no_simulated_token_as_the_users(study):
    run_tutorial(out="out", speaker_count=1)
    run_tutorial(out="out", folder=str(study))
    assert plotted() == {"talk"}


def test_the_tutorial_leaves_the_report_that_it_names(toy, capsys):
    run_tutorial(speaker_count=1)
    assert Path(capsys.readouterr().out.split("The report is ")[1].splitlines()[0]).is_file()


def test_the_tutorial_takes_recordings_with_no_tokens(study):
    Path("study/talk.csv").unlink()
    run_tutorial(folder=str(study))
    assert plotted() == set()


def test_the_tutorial_says_when_every_recording_failed(study):
    Path("study/talk.avi").write_text("no video")
    with pytest.raises(vtlib.InputError, match="No recording could be analysed"):
        run_tutorial(folder=str(study))
