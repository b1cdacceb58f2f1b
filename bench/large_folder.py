#!/usr/bin/env python3
"""Usage: large_folder.py PTXTRACK...
Prints each program's least CPU time to parse a folder of 2,000 objects, as a Makefile and as CMake
with Ninja leave it. One source is newer than the other objects, so every object's headers count."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

OBJECTS = 2000
RUNS = 3
SERVED = (Path(__file__).parents[1] / "tests/farm/level0.elf").read_bytes()
SYSTEM_HEADERS = "".join(f" \\\n    /usr/local/cuda/include/crt/header_{n}.h" for n in range(185))


def write(path: Path, contents: str | bytes, time: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    os.utime(path, (time, time))


def lay_out(top: Path, with_cmake: bool) -> None:
    statements = ["rule CUDA_COMPILER\n  command = nvcc $FLAGS -c $in -o $out"]
    write(top / "include/common.cuh", "#pragma once\n", 1000)
    write(top / ".gitignore", "/build/\n", 1000)
    for number in range(OBJECTS):
        source = f"src/part{number % 20}/f{number:05}.cu"
        output = f"CMakeFiles/k.dir/{source}.o" if with_cmake else f"{source[:-3]}.o"
        time = 2000 if number else 4000
        write(top / source, '#include "common.cuh"\n' + "// A line of a kernel.\n" * 300, time - 1)
        write(top / "build" / output, SERVED.replace(b"SOURCE", b"f%05d" % number).replace(
            b"KERNEL", b"k%05d" % number), time)
        statements.append(f"build {output}: CUDA_COMPILER {top}/{source}\n  FLAGS = -O3 -Iinclude")
        if not with_cmake:
            write(top / f"build/{output}.d",
                  f"build/{output} : {source}{SYSTEM_HEADERS} \\\n    include/common.cuh\n", time)
    if with_cmake:
        write(top / "build/build.ninja", "\n".join(statements) + "\n", 1000)
        write(top / "build/CMakeCache.txt",
              "//A setting\nNAME:STRING=value\n" * 500
              + f"CMAKE_HOME_DIRECTORY:INTERNAL={top}\n", 1000)
    subprocess.run("git init --quiet && git add --all", shell=True, cwd=top, check=True)


def cpu_seconds(program: Path, top: str) -> float:
    child = subprocess.Popen([program, "parse", "--format", "json", "build"], cwd=top,
                             stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return float(usage.ru_utime + usage.ru_stime)


for name in "Make", "CMake":
    with tempfile.TemporaryDirectory() as folder:
        lay_out(Path(folder), name == "CMake")
        for program in sys.argv[1:]:
            least = min(cpu_seconds(Path(program).resolve(), folder) for _ in range(RUNS))
            print(f"{name:6} {least:.3f} s  {program}")
