import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vtlib
from vtlib.io import write_video
from vtlib.pipeline.batch import analyse_all
from vtlib.schema import VARIABLES
from vtlib.study.options import PAIRED, Options

LABELS = ["@U", "NA", "'@U", "001"]
ROWS = ["ann/pre.avi,007,pre", "ann/post.avi,007,post", "bob/pre.avi,bob,pre"]


@pytest.fixture(scope="module")
def folder(utterance, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for number, row in enumerate(ROWS):
        (video := folder / "in" / row.split(",")[0]).parent.mkdir(parents=True, exist_ok=True)
        write_video(video, utterance.recording.values[number:][:12], fps=23.18)
        starts = np.arange(4 - number) / 10
        tokens = {"start": starts, "end": starts + 0.1, "phone": LABELS[: 4 - number], "word": "w"}
        pd.DataFrame(tokens).to_csv(video.with_suffix(".csv"), index=False)
    (folder / "in/list.csv").write_text("\n".join(["file,speaker,visit", *ROWS]))
    vtlib.analyse_all(folder / "in/list.csv", out=folder / "out", preset="usc-68")
    return folder


@pytest.mark.parametrize("path", ["in", "in/list.csv", "out"])
def test_folders_manifests_and_results_are_alike(folder, utterance, path):
    study = vtlib.Study(folder / path, preset="usc-68")
    assert sorted(each.name for each in study) == ["ann/post", "ann/pre", "bob/pre"]
    np.testing.assert_array_equal(study["ann/post"].read(), utterance.recording[1:13])
    assert study["ann/pre"].tokens().phone.tolist() == LABELS
    assert study.tokens.query("recording == 'ann/pre'").phone.tolist() == LABELS
    assert len(study.frames) == 36 and len(study.tokens) == 9
    assert study.frames.query("recording == 'bob/pre'").phone.tolist()[:4] == ["@U"] * 3 + ["NA"]


def test_a_folder_that_holds_recordings_and_their_results_has_each_once(folder):
    assert vtlib.Study(folder).recordings.result.notna().tolist() == [True] * 3


def test_selection_by_speaker_visit_and_label(folder):
    study = vtlib.Study(folder / "out")
    assert (study.speakers, study.visits) == (["007", "bob"], ["post", "pre"])
    assert [each.name for each in study.select(speaker="007", visit=["pre"])] == ["ann/pre"]
    chosen = study.select(label="'@U")
    assert len(chosen) == 2 and set(chosen.tokens.phone) == set(chosen.frames.phone) == {"'@U"}
    assert [r.token_phone.values.tolist() for r in chosen.open_results()] == [["'@U"]] * 2
    assert len(study.select(label="w").select(label="NA").tokens) == 3
    nothing = study.select(label="x").tokens
    assert nothing.empty and list(nothing) == list(study.tokens)
    with pytest.raises(vtlib.InputError, match=r"no speaker 7\. It has: 007, bob"):
        study.select(speaker="7")


def test_the_tables_are_those_of_the_csv_files_whose_escapes_can_be_undone(folder):
    study, text = vtlib.Study(folder / "out"), {"speaker": str, "phone": str}
    saved = pd.read_csv(folder / "out/tokens.csv", dtype=text, keep_default_na=False, na_values="")
    assert list(saved) == list(study.tokens) and saved.phone[0] == "'@U"
    undone = saved.phone.str.replace(r"^'(?='*\s*[-+=@].)", "", regex=True)
    assert undone.tolist() == study.tokens.phone.tolist()
    np.testing.assert_allclose(saved.lips_min_mm, study.tokens.lips_min_mm, atol=0.006)
    with study[0].open_results() as result:
        assert len(study.select(visit="post").profiles) == result.distance.count()


def test_every_problem_of_a_manifest_is_told_at_once(folder):
    with pytest.raises(vtlib.InputError, match=r"(?s)line 2: .*pixel size.*line 4: "):
        vtlib.Study(folder / "in/list.csv").map(lambda recording: recording.read())


def test_a_selection_from_the_phantom_corpus_is_analysed_like_a_folder(tmp_path):
    study = vtlib.corpora.study("phantom").select(speaker="P1")
    study = vtlib.Study.of("one clip", [study[0]])
    for state in ("done", "up to date"):
        assert vtlib.analyse_all(study, out=tmp_path).state.tolist() == [state]
    columns = ["recording", "speaker", "phone", "start_s"]
    pd.testing.assert_frame_equal(vtlib.Study(tmp_path).tokens[columns], study.tokens[columns])


@pytest.mark.parametrize(
    ("name", "count", "holds"),
    [
        ("timit-masks", 88, "regions"),
        ("timit-polygons", 34, "landmarks"),
        ("timit-contours", 16, "points"),
        ("rainbow", 1, "token_phone"),
        ("vcv", 1, "token_word"),
        ("span-tracks", 3, "points"),
        ("artspeech-stills", 5, "points"),
    ],
)
def test_every_corpus_is_a_study(real_data, name, count, holds):
    study = real_data.study(name)
    assert len(study) == count and {"recording", holds} <= set(study[-1].load())


def test_every_option_is_a_keyword_of_both_functions():
    options = set(vars(Options())) - {"traced_layout", *PAIRED}
    for function in (vtlib.analyse, analyse_all):
        assert options <= set(inspect.signature(function).parameters)


def test_the_docs_list_the_variables_of_a_result():
    page = (Path(__file__).parents[2] / "docs/analyse.md").read_text(encoding="utf-8")
    table = page.split("| variable |")[1].split("\n\n")[0]
    cells = " ".join(line.split("|")[1] for line in table.splitlines()[1:])
    assert set(re.findall(r"`(\w+)`", cells)) == set(VARIABLES)
