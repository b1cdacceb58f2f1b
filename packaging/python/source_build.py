"""pip's build backend (PEP 517): compiles against this machine's libraries, and installs none."""
from __future__ import annotations

import os
import platform
import subprocess
import tempfile
from pathlib import Path

from wheel_file import ROOT, write_wheel


class UnsupportedOperation(Exception):
    """Tells a build front end to make the wheel straight from the source tree."""


def missing_packages() -> str:
    command = [str(ROOT / "scripts/install-needs"), "--list", "cli", "daemon", "autotools", "node"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def run(folder: Path, *command: str) -> None:
    try:
        subprocess.run(command, cwd=folder, check=True)
    except (FileNotFoundError, subprocess.CalledProcessError) as failure:
        name = Path(command[0]).name
        absent = isinstance(failure, FileNotFoundError)
        cause = f"{name} is missing" if absent else f"{name} failed, and says why above"
        packages = missing_packages()
        remedy = f"\nOn Debian or Ubuntu, run: sudo apt-get install {packages}" if packages else ""
        raise SystemExit(f"ptxtrack cannot be built here: {cause}.{remedy}") from None


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: str | None = None) -> str:
    if not (ROOT / "configure").exists():
        run(ROOT, "autoreconf", "--install")
    with tempfile.TemporaryDirectory() as scratch:
        objects, prefix = Path(scratch), Path(scratch, "prefix")
        # The service's files would name this folder, so they stay out of the wheel.
        run(objects, str(ROOT / "configure"), "--quiet", f"--prefix={prefix}",
            f"--with-systemdsystemunitdir={objects / 'unused'}")
        run(objects, "make", "--silent", f"--jobs={os.cpu_count()}", "install-strip",
            f"sysusersdir={objects / 'unused'}")
        return write_wheel(prefix, f"linux_{platform.machine()}", Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("`make dist` makes the source release")
