import shutil

import pytest

from vtlib.compendium import files

FIGURE = """
import matplotlib.pyplot as plt
figure = plt.figure(figsize=(1, 1))
plt.imshow([[0, 1]])
results.figure("frame", figure, **about, third_party=True)
"""
BULKY = """
from tqdm.auto import trange
for _ in trange(2):
    print("x" * 1_000_000)
"""

pytestmark = pytest.mark.slow


def test_nothing_is_published_or_verified_without_a_run(toy):
    assert "vtlib reproduce --profile full 01_toy" in toy.vtlib("publish", fails=True)
    assert "nothing to verify" in toy.vtlib("verify", fails=True)
    assert "no up-to-date results" in toy.vtlib("paper", fails=True)


def test_publishing_and_verifying(toy):
    toy.set_cells(FIGURE, ("print('a tracing'.upper())", "third-party"), BULKY)
    toy.reproduce()
    assert "is 2.0 MB" in toy.vtlib("publish")
    text, generated = toy.notebook.read_text(), toy.root / "paper" / "generated"
    assert "0.67" in text
    assert "widget" not in text and "stderr" not in text
    assert text.count("shows a third party's data") == 2
    assert "A TRACING" not in text and "image/png" not in text
    assert not list(generated.rglob("*.png"))
    record = generated / "01_toy" / "provenance.json"
    assert str(toy.root) not in text + record.read_text()
    assert "Nothing to do" in toy.reproduce()

    def complaint(path, old, new, command="verify"):
        before = path.read_text()
        path.write_text(before.replace(old, new))
        output = toy.vtlib(command, fails=True)
        path.write_text(before)
        return output

    assert "code changed" in complaint(toy.notebook, "size / 3", "size / 4", "publish")
    with_vcv = '"the corpora present": ["vcv"]'
    assert "vtlib data vcv" in complaint(record, '"the corpora present": []', with_vcv, "publish")

    shutil.rmtree(toy.root / "data")  # a reviewer's clone has no run
    assert "01_toy are unaltered" in toy.vtlib("verify")
    assert "paper.pdf" in toy.vtlib("paper")
    table = generated / "01_toy" / "widths_phantom.csv"
    assert "widths_phantom.csv changed" in complaint(table, "0.6", "0.9")
    assert "index.csv changed" in complaint(generated / "index.csv", "Widths", "Heights")
    assert "code changed" in complaint(toy.notebook, "size / 3", "size / 4")
    assert "outputs changed" in complaint(toy.notebook, "0.67", "0.97")
    assert "parameters changed" in complaint(toy.root / "notebooks/profiles/full.toml", "2", "3")
    code = files.read_json(record)["inputs"]["the code that it uses"]["digest"]
    assert "the code that it uses changed" in complaint(record, code, "0")
