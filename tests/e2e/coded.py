"""Facts files whose kernels have code, for tests that need no compiler."""
import base64
import re

from harness import ROOT

FLAGS = ("debug", "fast_math", "relocatable")
HEADER = (ROOT / "lib/kernel/code_summary.h").read_text().split("};")[0]
COUNTS = re.findall(r"^    (?:COUNT|HOT|HOTTEST|PERCENT)_\w+", HEADER, re.MULTILINE)
LOOP = {"hot_work": 1000, "hot_depth": 1, "hot_global_accesses": 40, "hot_global_bytes": 160,
        "hottest_loop_size": 120, "hottest_loop_bytes": 16, "percent_float": 50}


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def packed_code(fingerprint, counts=(), flags=(), max_registers=0):
    states = sum((2 if name in flags else 1) << 2 * place for place, name in enumerate(FLAGS))
    packed = fingerprint.to_bytes(8, "big") + number(states) + number(max_registers + 1)
    packed += number(len(counts))
    for first in range(0, len(counts), 7):
        group = counts[first:first + 7]
        packed += bytes([sum(bool(count) << place for place, count in enumerate(group))])
        packed += b"".join(number(count) for count in group if count)
    return base64.b64encode(packed).decode()


def row(symbol, fingerprint, registers=32, arch="sm_80", source="k.cu", size=256, spills=0, **code):
    """With no fingerprint, the row is as release 0.2.0 would have read it."""
    figures = f"{registers} {spills} - {spills} {spills} - 0 0 - {size} 0:360"
    field = "" if fingerprint is None else f" code={packed_code(fingerprint, **code)}"
    return f"kernel {symbol} {arch} {source} - binary o {figures}{field}\n"


def facts(*rows):
    return f"ptxtrack-facts 3\n{{}}\n{''.join(rows)}end {len(rows)}\n"


def kernel(version, record=None, **changed):
    """A kernel with one loop, but for the counts that are given."""
    given = {**LOOP, **changed}
    counts = [given.pop(name.strip().lower(), 0) for name in COUNTS]
    assert not given
    return facts(row("k", version, counts=counts, **(record or {})))
