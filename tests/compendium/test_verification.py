import shutil

import numpy as np
import pandas as pd
import pytest

from vtlib.compendium.verification.agreement import Tolerance, Verdict, agreement, tolerance_for
from vtlib.corpora import registry, store

# The variable stands for another processor: it changes results, and no hash of the code.
DRIFTING = """
import os
import matplotlib.pyplot as plt
drift = float(os.environ.get("TOY_DRIFT", 0))
results.values(width=10 + drift)
numbers = pd.DataFrame({"<b>mm": [20 + drift, 30.0]})
results.figure("line", numbers.plot(figsize=(1, 1)).figure, **about, data=numbers)
"""
LOSING = "if 'TOY_LOSE' not in os.environ: results.values(phantom_mm=1)"

pytestmark = pytest.mark.slow


def test_a_reviewers_run_is_compared_with_the_published_one_of_its_profile(toy, monkeypatch):
    def rerun(drift):
        shutil.rmtree(toy.root / "data")
        monkeypatch.setenv("TOY_DRIFT", str(drift))
        toy.vtlib("reproduce")

    toy.set_cells(DRIFTING)
    toy.set_profile("[01_toy]\nsize = 1", "quick")
    toy.reproduce()
    toy.vtlib("publish")
    rerun(0)
    assert "Only hashes were compared" in toy.vtlib("verify")
    assert "nothing to compare it with" in toy.vtlib("verify --profile quick", fails=True)
    toy.vtlib("publish --profile quick")
    assert not list((toy.root / "paper/quick").rglob("*.png"))
    assert "with 4 numbers. Identical: 3, within tolerance: 0" in toy.vtlib("verify")
    assert "Nothing of your run of full" in toy.vtlib("verify --profile full", fails=True)

    rerun(0.05)
    assert "Identical: 1, within tolerance: 2" in toy.vtlib("verify")
    rerun(2)
    complaint = toy.vtlib("verify", fails=True)
    assert "01_toy/width: 12.0 against 10.0" in complaint
    assert "line_phantom.csv: 22.0 against 20.0 in line 2, column '<b>mm'" in complaint
    page = (toy.root / "data/derived/quick/verification.html").read_text()
    assert page.count("<img") == 2 and "<b>mm" not in page

    # Copying the published numbers over one's own is no run.
    own = toy.root / "data/derived/quick/generated/01_toy"
    for name in ("values.json", "line_phantom.csv"):
        shutil.copy(toy.root / "paper/quick/01_toy" / name, own)
    assert "values.json changed since your run" in toy.vtlib("verify", fails=True)

    shutil.rmtree(toy.root / "data")
    values = toy.root / "paper/generated/01_toy/values.json"
    values.write_text(values.read_text().replace("10.0", "10.001"))
    assert "width is 10.001, and was published as 10.0" in toy.vtlib("verify", fails=True)


def test_a_broken_or_incomplete_run_does_not_pass(toy, monkeypatch):
    toy.set_cells("import os\nassert 'TOY_CRASH' not in os.environ", LOSING)
    toy.reproduce()
    toy.vtlib("publish")
    record = toy.root / "paper/generated/01_toy/provenance.json"
    record.write_text(record.read_text().replace('present": []', 'present": ["vcv"]'))
    assert "since not fetched: vcv" in toy.vtlib("verify")
    for variable, message in (
        ("TOY_LOSE", "phantom_mm: your run lacks"),
        ("TOY_CRASH", "not finish"),
    ):
        shutil.rmtree(toy.root / "data")
        monkeypatch.setenv(variable, "1")
        toy.reproduce(fails=variable == "TOY_CRASH")
        assert message in toy.vtlib("verify", fails=True)
    record.write_text("<<<<<<< HEAD")
    assert "provenance.json is damaged" in toy.vtlib("verify", fails=True)
    (toy.root / "vtlib").mkdir()
    assert "cannot vouch for" in toy.vtlib("verify", fails=True)


def test_one_changed_mask_is_named(real_data, request):
    mask = next(path for path in registry.lookup("timit-masks").files if path.endswith(".mat"))
    content = store.checked_file("timit-masks", mask).read_bytes()
    toy = request.getfixturevalue("toy")
    toy.reproduce()
    toy.vtlib("publish")
    copy = toy.root / "data/raw/timit-masks" / mask
    copy.parent.mkdir(parents=True)
    copy.write_bytes(content)
    assert "1 fetched files have their checksums" in toy.vtlib("verify")
    copy.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    assert f"{mask} has been changed" in toy.vtlib("verify", fails=True)


def table(**columns):
    return pd.DataFrame(columns).astype(str).astype(object)


@pytest.mark.parametrize(
    ("own", "verdict"),
    [
        (table(site=["lips", "velar"], mm=[100.0, ""]), Verdict.IDENTICAL),
        (table(mm=[101.4, ""], site=["lips", "velar"]), Verdict.CLOSE),
        (table(site=["lips", "velar"], mm=[101.6, ""]), Verdict.DIFFERENT),
        (table(site=["lips", "velar"], mm=[100.0, 0.0]), Verdict.DIFFERENT),
        (table(site=["lips", "velar"], mm=["", ""]), Verdict.DIFFERENT),
        (table(site=["lips", "velar"], mm=["nan", ""]), Verdict.DIFFERENT),
        (table(site=["lips", "palatal"], mm=[100.0, ""]), Verdict.DIFFERENT),
        (table(site=["lips"], mm=[100.0]), Verdict.DIFFERENT),
        (table(site=["lips", "velar"]), Verdict.DIFFERENT),
    ],
)
def test_cells_agree_only_within_the_tolerance(own, verdict):
    published = table(site=["lips", "velar"], mm=[100.0, ""])
    assert agreement(published, own, Tolerance((), "", 0.5, 0.01))[:2] == (verdict, 1)


@pytest.mark.parametrize("seed", range(10))
def test_outliers_are_allowed_up_to_their_share(seed):
    rng = np.random.default_rng(seed)
    numbers, spoilt = rng.normal(size=100), rng.integers(1, 10)
    own = numbers + rng.uniform(-0.09, 0.09, 100) + rng.permutation(np.arange(100) < spoilt)
    rule = Tolerance((), "", absolute=0.1, outliers=0.05)
    verdict, *_ = agreement(table(site="lips", mm=numbers), table(site="lips", mm=own), rule)
    assert verdict == (Verdict.CLOSE if spoilt <= 5 else Verdict.DIFFERENT)


def test_a_result_that_is_only_shown_must_still_be_there():
    rule = Tolerance((), "", judged=False)
    assert agreement(table(mm=[1]), table(mm=[9]), rule)[0] == Verdict.SHOWN
    assert agreement(table(mm=[1]), table(), rule)[0] == Verdict.DIFFERENT


def test_the_first_rule_that_names_a_result_is_taken():
    rules = [Tolerance(["01_*/top*"], "", absolute=5), Tolerance(["01_*"], "", absolute=1)]
    names = "01_a/top1", "01_a/loss", "02_b/top1"
    assert [tolerance_for(name, rules).absolute for name in names] == [5, 1, 0]
