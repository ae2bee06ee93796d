import os
import subprocess
import sys

import pytest

KERNEL = """
from sortal.reasoners.jit import kernel

@kernel
def twice(x):
    return 2 * x

print(twice(21), sum(twice.stats.cache_hits.values()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems name the user's cache folder differently")
@pytest.mark.parametrize("has_home", [True, False])
def test_kernels_run_from_a_read_only_install(tmp_path, has_home):
    (tmp_path / "installed.py").write_text(KERNEL)
    # A file in a folder's place stops even root.
    (tmp_path / "__pycache__").touch()
    home = tmp_path / "home"
    home.mkdir() if has_home else home.touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(home / "cache"), "NUMBA_CACHE_DIR": ""}

    def run():
        line = [sys.executable, tmp_path / "installed.py"]
        return subprocess.run(line, env=environment, capture_output=True, text=True, check=True).stdout

    assert [run(), run()] == ["42 0\n", "42 1\n" if has_home else "42 0\n"]
