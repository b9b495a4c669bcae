"""The package as users install it, with no checkout in sight."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import xarray as xr

from vtlib.io import write_video

CHECKOUT = Path(__file__).parents[1]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]

pytestmark = pytest.mark.slow


def run(*arguments, cwd=None):
    done = subprocess.run(list(map(str, arguments)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_analyses_and_reproduces(route, tmp_path, utterance):
    source = f"git+{CHECKOUT.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, CHECKOUT)
        (source,) = tmp_path.glob("*.whl")
    elif not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        pytest.skip("needs a clone")
    environment, work = tmp_path / "environment", tmp_path / "work"
    venv.create(environment)
    python, vtlib = environment / "bin/python", environment / "bin/vtlib"
    # It borrows our libraries, to save gigabytes. A plain path does not bring our vtlib along.
    own = Path(run(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    (own / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copytree(
        Path(sys.prefix, "share/jupyter/kernels"), environment / "share/jupyter/kernels"
    )
    run(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", source, cwd=tmp_path)
    work.mkdir()
    assert str(own) in run(python, "-c", "import vtlib; print(vtlib.__file__)", cwd=work)

    write_video(work / "talk.avi", utterance.recording.values, fps=utterance.fps)
    run(vtlib, "analyse", "talk.avi", "--preset", "usc-68", "--out", "results", cwd=work)
    with xr.open_dataset(work / "results/talk.nc") as result:
        assert result.length.notnull().sum() == utterance.sizes["time"]
    assert (work / "results/report.html").exists()
    (own / "no_extras.pth").write_text("import sys; sys.modules['pesq'] = None")
    notebook = {"wheel": "05", "git": "07"}[route]  # the first would use that extra
    told = run(vtlib, "reproduce", "--profile", "smoke", notebook, cwd=work)
    assert f"Paper: {work}/data/derived/smoke/paper.pdf" in told
    assert f"Paper: {work}/data/derived/paper.pdf" in run(vtlib, "paper", cwd=work)
