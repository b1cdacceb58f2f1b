#!/usr/bin/env python3
"""Holds the kernels that ptxtrack reads, or names as unread, against cuobjdump's count.

Usage: census.py PTXTRACK LIBRARY...

cuobjdump looks only in nvcc's own sections, so this carves out every fat binary and cubin by its
first bytes, and hands those over. It prints a Markdown table, and exits with 1 if a count differs.
"""
import json
import mmap
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

PTX, CUBIN, LTO = 1, 2, 8
START = re.compile(rb"\x50\xed\x55\xba\x01\x00\x10\x00|\x7fELF\x02\x01\x01.{11}\xbe\x00"
                   rb"|\.version \d\.\d+\s+\.target sm_", re.DOTALL)
ENTRY = r"\.entry\s+([\w$]+)"
BATCH_BYTES = 16 << 20  # cuobjdump holds all that it expands in memory


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def linked_input(library: str) -> range:
    """Where a linked library keeps the relocatable code that its final code was made from."""
    sections = output("readelf", "-SW", library)
    found = re.search(r"__nv_relfatbin +PROGBITS +\w+ (\w+) (\w+)", sections)
    if not found or ".nv_fatbin" not in sections:
        return range(0)
    start, length = (int(number, 16) for number in found.groups())
    return range(start, start + length)


def entry_kinds(fatbin: bytes) -> set[int]:
    kinds, at = set(), 16
    while at < len(fatbin):
        kind, header, payload = struct.unpack_from("<H2xIQ", fatbin, at)
        kinds.add(kind)
        at += header + payload
    return kinds


def carve(library: str) -> Iterator[bytes]:
    """Yields the bytes of each fat binary, lone cubin and lone PTX text."""
    skipped = linked_input(library)
    with open(library, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        at = 0
        while found := START.search(data, at):
            start = found.start()
            if data[start] == 0x7F:
                segments, sections = struct.unpack_from("<QQ", data, start + 32)
                segment_count, section_count = struct.unpack_from("<H2xH", data, start + 56)
                at = start + max(segments + 56 * segment_count, sections + 64 * section_count)
            elif data[start] == ord("."):
                at = data.find(b"\0", start)
            else:
                at = start + 16 + struct.unpack_from("<Q", data, start + 8)[0]
            if start not in skipped:
                yield data[start:at]


class Census:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kernels: list[str] = []
        self.ptx_names: set[str] = set()
        self.lto_count = 0
        self.batches = {CUBIN: bytearray(), PTX: bytearray()}

    def count_cubins(self, path: Path) -> None:
        listing = output("cuobjdump", "-symbols", path)
        self.kernels += re.findall(r"STT_FUNC +\w+ +STO_ENTRY +(\S+)", listing)

    def flush(self, kind: int) -> None:
        raw, wrapped = self.folder / "batch", self.folder / "batch.o"
        raw.write_bytes(self.batches[kind] or bytes(8))
        self.batches[kind].clear()
        subprocess.run(["objcopy", "-I", "binary", "-O", "elf64-x86-64", "--rename-section",
                        ".data=.nv_fatbin", raw, wrapped], check=True)
        if kind == CUBIN:
            self.count_cubins(wrapped)
        else:
            text = output("cuobjdump", "-ptx", wrapped)
            self.ptx_names.update(re.findall(ENTRY, text))

    def add(self, code: bytes) -> None:
        if code.startswith(b"\x7fELF"):
            (self.folder / "lone.cubin").write_bytes(code)
            self.count_cubins(self.folder / "lone.cubin")
            return
        if code.startswith(b".version"):
            self.ptx_names.update(re.findall(ENTRY, code.decode(errors="replace")))
            return
        kinds = entry_kinds(code)
        kind = CUBIN if CUBIN in kinds else PTX if PTX in kinds else LTO
        if kind == LTO:
            self.lto_count += 1
            return
        self.batches[kind] += code + bytes(-len(code) % 8)
        if len(self.batches[kind]) > BATCH_BYTES:
            self.flush(kind)


def count_independently(library: str) -> tuple[int, int]:
    with tempfile.TemporaryDirectory() as folder:
        census = Census(Path(folder))
        for code in carve(library):
            census.add(code)
        census.flush(CUBIN)
        census.flush(PTX)
    return len(census.kernels) + len(census.ptx_names - set(census.kernels)), census.lto_count


def count_with(ptxtrack: str, library: str) -> tuple[int, int, int]:
    summary = json.loads(output(ptxtrack, "parse", "--summary", "--format", "json", library))
    named = sum(gap.get("kernel_count", 0) for gap in summary["gaps"])
    lto_count = 0
    for gap in summary["gaps"]:
        if "LTO IR" in gap["reason"]:
            lto_count += int((re.findall(r"(\d+) modules", gap["reason"]) or [1])[0])
    return summary["kernel_count"], named, lto_count


def main(ptxtrack: str, *libraries: str) -> int:
    print("| Library | Kernels read | Named, as PTX | Named, modules of LTO IR | cuobjdump |")
    print("|---|---|---|---|---|")
    status = 0
    for library in libraries:
        own, other = count_with(ptxtrack, library), count_independently(library)
        agrees = (own[0] + own[1], own[2]) == other
        status |= not agrees
        cells = [Path(library).name, *own, "the same" if agrees else other]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
