"""Packs an installation of ptxtrack as a wheel. pip puts its programs straight into bin/, so no
Python starts when they run.

Usage: wheel_file.py PREFIX PLATFORM_TAG FOLDER
"""
from __future__ import annotations

import base64
import csv
import hashlib
import io
import re
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUMMARY = "Says which CUDA kernels changed, which changes look costly, and whether they are slower"


def version() -> str:
    stated = re.search(r"AC_INIT\(\[ptxtrack\], \[(.+?)\]", (ROOT / "configure.ac").read_text())
    assert stated
    return stated[1]


def metadata() -> str:
    return (f"Metadata-Version: 2.1\nName: ptxtrack\nVersion: {version()}\nSummary: {SUMMARY}\n"
            "License: MIT\nClassifier: Environment :: GPU :: NVIDIA CUDA\n"
            "Classifier: Operating System :: POSIX :: Linux\n"
            "Description-Content-Type: text/markdown\n\n"
            + (ROOT / "README.md").read_text(encoding="utf-8"))


def list_members(prefix: Path, tag: str) -> dict[str, bytes]:
    stem = f"ptxtrack-{version()}"
    members = {}
    for path in sorted(each for each in prefix.rglob("*") if each.is_file()):
        inside = path.relative_to(prefix)
        place = f"scripts/{path.name}" if inside.parts[0] == "bin" else f"data/{inside}"
        members[f"{stem}.data/{place}"] = path.read_bytes()
    members[f"{stem}.dist-info/METADATA"] = metadata().encode()
    members[f"{stem}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: ptxtrack\nRoot-Is-Purelib: false\nTag: {tag}\n".encode())
    for name in ("LICENSE", "NOTICE"):
        members[f"{stem}.dist-info/{name}"] = (ROOT / name).read_bytes()

    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    for name, content in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([f"{stem}.dist-info/RECORD", "", ""])
    members[f"{stem}.dist-info/RECORD"] = record.getvalue().encode()
    return members


def write_wheel(prefix: Path, platform: str, folder: Path) -> Path:
    tag = f"py3-none-{platform}"
    wheel = folder / f"ptxtrack-{version()}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in list_members(prefix, tag).items():
            member = zipfile.ZipInfo(name)
            is_program = ".data/scripts/" in name or content.startswith(b"#!")
            member.external_attr = (0o100755 if is_program else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return wheel


if __name__ == "__main__":
    print(write_wheel(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
