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


CALLER = """
import sizes
from callee import scaled
from sortal.reasoners.jit import kernel

@kernel
def answer(x):
    return scaled(x) + sizes.OFFSET

print(answer(10), sum(answer.stats.cache_hits.values()))
"""
CALLEE = """
from sizes import FACTOR
from sortal.reasoners.jit import step

@step
def scaled(x):
    return FACTOR * x
"""


def test_a_kernel_is_compiled_again_when_anything_built_into_it_changes(tmp_path):
    def run(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        line = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.run(line, capture_output=True, text=True, check=True).stdout

    assert run(caller=CALLER, callee=CALLEE, sizes="FACTOR, OFFSET = 2, 0") == "20 0\n"
    assert run(caller=CALLER + "def unrelated(): ...", sizes="FACTOR, OFFSET, OTHER = 2, 0, 5") == "20 1\n"
    assert run(callee=CALLEE.replace("* x", "+ x")) == "12 0\n"
    assert run(sizes="FACTOR, OFFSET = 3, 0") == "13 0\n"
    assert run(sizes="FACTOR, OFFSET = 3, 1") == "14 0\n"
