import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("vtlib", {"torch", "smac", "numba"}),
        ("vtlib.cli", {"numpy", "xarray", "pandas", "matplotlib", "papermill"}),
    ],
)
def test_importing_loads_no_slow_library(module, unwanted):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unwanted & set(loaded)
