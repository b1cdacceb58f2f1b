#!/usr/bin/env python3
"""Plays seeded histories of real build folders, and holds ptxtrack's account of each against a
clean rebuild. Needs only ptxtrack, git, make and ninja. Exits with 1 if any shows a fault."""
import argparse
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

from project import COMPILE, LEVELS, Project

COMMITS = 4
HOUR = 3600
STACK_BYTES_PER_LEVEL = 64
EDITS = ["edit"] * 4 + ["edit_header"] * 2 + ["rename"] * 2 + [
    "edit_flags", "edit_notes", "break_source", "add", "delete", "unlist", "toggle_twins"]
KEEP_GOING = {"make": "-k", "ninja": "-k0"}
SERVED = [COMPILE.with_name(f"level{level}.elf").read_bytes() for level in range(LEVELS)]


class Fault(Exception):
    pass


def require(condition, fault):
    if not condition:
        raise Fault(fault)


class History:
    def __init__(self, ptxtrack, folder, seed):
        self.ptxtrack, self.folder, self.tree = ptxtrack, folder, folder / "tree"
        self.random = Random(seed)
        self.project = Project(self.random)
        self.now = int(time.time()) - 1000 * HOUR
        self.written = {}
        self.story, self.tally = [], Counter()
        self.is_up_to_date = self.has_old_flags = self.has_dirty_objects = False
        self.baseline = None  # the commit and kernels of the last finished build

    def run(self, *command, cwd=None):
        """Every step takes an hour, by the clock that file times and commits go by."""
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.folder),
                     "FARM_TIME": str(self.now), "GIT_CONFIG_NOSYSTEM": "1",
                     "PTXTRACK_DB": str(self.folder / "farm.db"), "PTXTRACK_PROJECT": "farm"}
        for role in "AUTHOR", "COMMITTER":
            variables |= {f"GIT_{role}_NAME": "farm", f"GIT_{role}_EMAIL": "farm@example.invalid",
                          f"GIT_{role}_DATE": f"{self.now} +0000"}
        return subprocess.run(command, cwd=cwd or self.tree, env=variables, capture_output=True,
                              text=True)

    def git(self, *arguments):
        result = self.run("git", "-c", "maintenance.auto=false", *arguments)
        result.check_returncode()
        return result.stdout

    def ask(self, *arguments, cwd=None):
        result = self.run(self.ptxtrack, *arguments, "--format", "json", cwd=cwd)
        require(result.returncode in (0, 1), f"{arguments[0]} refused: {result.stderr}")
        return json.loads(result.stdout)

    def write(self, files):
        self.now += HOUR
        for name in set(self.written) - set(files):
            (self.tree / name).unlink()
        for name, text in files.items():
            if self.written.get(name) != text:
                (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
                (self.tree / name).write_text(text)
                os.utime(self.tree / name, (self.now, self.now))
        self.written = files

    def change(self, edits):
        self.story.append("+".join(edits))
        for edit in edits:
            getattr(self.project, edit)()
        self.has_old_flags |= "edit_flags" in edits and not self.project.tracks_flags
        self.is_up_to_date &= set(edits) == {"edit_notes"}
        self.write(self.project.files())

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", self.story[-1])
        return (self.tree / ".git/refs/heads/main").read_text().strip()

    def build(self, how):
        self.story.append(how)
        self.now += HOUR
        if how == "skipped":
            return
        if how == "from clean":
            shutil.rmtree(self.tree / "build", ignore_errors=True)
            self.has_old_flags = self.has_dirty_objects = False
        keep_going = [KEEP_GOING[self.project.tool]] * (how == "keep going")
        targets = [self.random.choice(list(self.project.objects("build", self.project.built())))]
        result = self.run(self.project.tool, "-j1", *keep_going, *targets * (how == "one object"))
        self.is_up_to_date = (result.returncode == 0 and not self.has_old_flags
                              and (how != "one object" or self.is_up_to_date))

    def truth(self):
        """Each kernel's level in a clean rebuild, read from its objects; None if it has none."""
        clean = self.folder / "clean"
        shutil.rmtree(clean, ignore_errors=True)
        shutil.copytree(self.tree, clean, ignore=shutil.ignore_patterns(".git", "build"))
        self.run(self.project.tool, "-j1", KEEP_GOING[self.project.tool], cwd=clean)
        levels = {}
        for output, path in self.project.objects("build", self.project.built()).items():
            kernel = self.project.sources[path].kernel
            served = (clean / output).exists() and (clean / output).read_bytes().replace(
                kernel.encode(), b"KERNEL").replace(Path(path).stem.encode(), b"SOURCE")
            levels[kernel] = SERVED.index(served) if served else None
        return levels

    def download(self):
        """A fresh checkout beside the folder. A service that drops file times gets only finished
        builds, as nothing else in such a folder says when its files were made."""
        keeps_times = not self.is_up_to_date or self.random.random() < 0.5
        self.story.append("downloaded" + " with its times" * keeps_times)
        fresh = self.folder / "fresh"
        shutil.rmtree(fresh, ignore_errors=True)
        self.git("clone", "--quiet", "--template=", ".", str(fresh))
        shutil.copytree(self.tree / "build", fresh / "build",
                        copy_function=shutil.copy2 if keeps_times else shutil.copy)
        return fresh

    def judge(self, head, place, is_dirty=False):
        """Returns whether the build was taken for finished."""
        result = self.run(self.ptxtrack, "ingest", "--format", "json", "build", cwd=place)
        if "holds no compiled kernel" in result.stderr and not self.is_up_to_date:
            self.tally["a folder of left-overs alone, which was refused"] += 1
            return False
        require(result.returncode == 0, f"ingest refused: {result.stderr}")
        stored = json.loads(result.stdout)
        report = self.ask("check", "--allow-first", cwd=place)
        verdict, is_finished = report["verdict"], stored["status"] == "complete"
        require((stored["commit"] != head) == is_dirty, f"stored as {stored['commit']}")
        require(report["build"]["commit"] == stored["commit"], "another build was judged")
        if not is_finished:
            require(not self.is_up_to_date, f"false alarm: {stored['gaps']}")
            require(verdict == "fail", f"an unfinished build's verdict is {verdict}")
            self.tally["an unfinished build, which failed"] += 1
            return False

        truth = self.truth()
        commit, before = self.baseline or (None, {})
        require((report["baseline"] or {}).get("commit") == commit, "the wrong baseline")
        shown = self.ask("show", "--commit", stored["commit"], cwd=place)["kernels"]
        seen = {(each["symbol"], each["stack_frame"] // STACK_BYTES_PER_LEVEL - 1)
                for each in shown}
        # A source that was never compiled leaves no trace of itself in a Makefile's folder.
        unseen = {kernel for kernel in set(truth) - set(before) - set(dict(seen))
                  if self.project.tool == "make" and not self.is_up_to_date}
        expected = {(kernel, level) for kernel, level in truth.items() if kernel not in unseen}
        require(seen == expected, f"silent: stored {sorted(seen)} for {sorted(expected)}")
        is_worse = any(level > before.get(kernel, level) for kernel, level in expected)
        has_new = any(kernel not in before for kernel, _ in expected)
        require(not is_worse or verdict != "pass", "silent: a worse kernel passed")
        require(is_worse or has_new or verdict == "pass", f"false alarm: {verdict}")
        self.tally["a finished build without a new source that Make never compiled" if unseen
                   else "a worse kernel, which was reported" if is_worse
                   else "no worse kernel, and no alarm about the folder"] += 1
        if not is_dirty:
            self.baseline = head, dict(seen)
        return True

    def play_commit(self):
        if self.random.random() < 0.7:
            self.project.mend()
        self.change(self.random.choices(EDITS, k=self.random.randint(1, 3)))
        head = self.commit()
        self.build(self.random.choice(["whole"] * 4 + ["keep going", "skipped", "one object"]))
        place = self.tree
        # To git, an object that was built before its source was committed looks like a stale one.
        if self.random.random() < 0.25 and not self.has_dirty_objects:
            place = self.download()
        if self.random.random() < 0.2:
            self.story.append("stamped")
            (place / "VERSION").write_text("1.0.1234\n")
        is_finished = self.judge(head, place)
        (place / "VERSION").write_text(self.written["VERSION"])
        is_broken = any(source.broken for source in self.project.sources.values())
        if not is_finished and not is_broken and self.random.random() < 0.6:
            self.build("from clean" if self.has_old_flags else "whole")
            self.judge(head, self.tree)
            self.tally["a rebuild of an unfinished folder, which was stored"] += 1
        return head

    def play_dirty_tree(self, head):
        self.change(["edit"])
        self.story.append("uncommitted")
        self.build(self.random.choice(["whole", "whole", "skipped"]))
        self.has_dirty_objects = True
        self.judge(head, self.tree, is_dirty=True)
        self.tally["uncommitted changes, which were kept apart from HEAD"] += 1

    def play(self):
        self.change(["edit_notes"])
        self.git("init", "--quiet", "--template=", "--initial-branch=main")
        head = self.commit()
        self.build("from clean")
        self.judge(head, self.tree)
        for _ in range(COMMITS):
            head = self.play_commit()
            if self.random.random() < 0.15:
                self.play_dirty_tree(head)


def play_seed(ptxtrack, keep, seed):
    """The tally of one history, and its fault or None."""
    with tempfile.TemporaryDirectory() as folder:
        history = History(ptxtrack, Path(folder).resolve(), seed)
        try:
            history.play()
            return history.tally, None
        except Fault as fault:
            if keep:
                shutil.copytree(folder, keep / str(seed))
            story = ", ".join(history.story)
            return history.tally, f"seed {seed} ({history.project.tool}: {story}): {fault}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptxtrack", type=Path, help="the program")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--histories", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after so long")
    parser.add_argument("--keep", type=Path, help="a folder for the histories that show a fault")
    options = parser.parse_args()
    play = partial(play_seed, str(options.ptxtrack.resolve()), options.keep)
    seeds = range(options.first, options.first + options.histories)
    deadline = time.monotonic() + options.seconds
    total, played, faults = Counter(), 0, 0
    with multiprocessing.Pool(options.jobs) as pool:
        for played, (tally, fault) in enumerate(pool.imap(play, seeds), 1):
            total += tally
            faults += bool(fault)
            if fault:
                print(fault, flush=True)
            if time.monotonic() > deadline:
                break
    for what, count in sorted(total.items()):
        print(f"{count:8}  {what}")
    print(f"{faults} of {played} histories show a fault; the next seed is {options.first + played}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
