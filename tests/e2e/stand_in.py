"""Builds the stand-in for the driver and CUPTI."""
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT


def build_stand_in(folder):
    """Fills the folder with `program`, its libcuda.so.1, and cupti/libcupti.so.13."""
    nvcc = shutil.which("nvcc")
    toolkit = Path(nvcc).resolve().parents[1] if nvcc else Path("/nonexistent")
    headers = [toolkit / "include", toolkit / "extras/CUPTI/include"]
    if not any((folder / "cupti.h").exists() for folder in headers):
        pytest.skip("no cupti.h")
    (folder / "main.c").write_text(
        "int run_program(int, char **); int main(int n, char **w) { return run_program(n, w); }"
    )
    source = ROOT / "tests/gpu/stand_in_driver.c"
    for arguments in (
        ["-shared", "-fPIC", *(f"-I{each}" for each in headers), source, "-o", "libcuda.so.1",
         "-Wl,-soname,libcuda.so.1"],
        ["main.c", "-L.", "-l:libcuda.so.1", f"-Wl,-rpath,{folder}", "-o", "program"],
    ):
        subprocess.run(["cc", *arguments, "-pthread", "-ldl"], cwd=folder, check=True)
    (folder / "cupti").mkdir()
    (folder / "cupti/libcupti.so.13").symlink_to("../libcuda.so.1")
    return folder
