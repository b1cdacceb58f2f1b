"""Random branches, late uploads, replacement and pruning, against a plain in-memory model."""
import os
import random
import sqlite3
from contextlib import closing

import pytest

from harness import kernel_log

SEEDS = range(int(os.environ.get("PTXTRACK_MODEL_SEEDS", 4)))
COMMITS = 40
KERNELS = 30
# At 1,024 threads on sm_80, each of these holds fewer warps than the one before.
REGISTERS = [32, 64]
SMEM = range(0, 1024, 128)


class Commit:
    def __init__(self, sha, parent, branch, kernels):
        self.sha, self.parent, self.branch, self.kernels = sha, parent, branch, kernels

    def ancestors(self):
        return [self.parent, *self.parent.ancestors()] if self.parent else []


def mutate(kernels, rng):
    """A kernel is its registers, its smem and how many parameters it has."""
    kernels = dict(kernels)
    for name in rng.sample(range(KERNELS), rng.choice([0, 1, 3, 6, KERNELS])):
        if name and rng.random() < 0.1:
            kernels.pop(name, None)
        else:
            kernels[name] = (rng.choice(REGISTERS), rng.choice(SMEM), rng.choice([1, 1, 1, 2]))
    return kernels


def log_of(kernels, rng):
    entries = [
        kernel_log(f"_Z3k{name:02}{'i' * parameters}", registers, smem=smem)
        for name, (registers, smem, parameters) in kernels.items()
    ]
    return "".join(rng.sample(entries, len(entries)))


def grow_repository(rng):
    tips = {"main": Commit("c00", None, "main", mutate({0: (32, 0, 1)}, rng))}
    commits = [tips["main"]]
    for number in range(1, COMMITS):
        branch = rng.choice(["main", "main", "main", "left", "right"])
        parent = tips.get(branch) or rng.choice([c for c in commits if c.branch == "main"])
        tips[branch] = Commit(f"c{number:02}", parent, branch, mutate(parent.kernels, rng))
        commits.append(tips[branch])
    return commits


class Model:
    def __init__(self, daemon, rng):
        self.daemon, self.rng = daemon, rng
        self.built = {}

    def call(self, method, path, body=None, **query):
        return self.daemon.call(method, f"projects/model/{path}", body, **query)

    def upload(self, commit, kernels, **flags):
        line = [commit, *commit.ancestors()]
        self.call(
            "POST",
            "builds",
            log_of(kernels, self.rng),
            commit=commit.sha,
            branch=commit.branch,
            default_branch="main",
            time=f"2020-01-01T00:{commit.sha[1:]}:00Z",
            ancestry=[f"{c.sha} {c.parent.sha}" for c in line if c.parent],
            **flags,
        )
        self.built[commit] = kernels

    def disturb(self):
        action, commit = self.rng.random(), self.rng.choice(list(self.built))
        if action < 0.15:
            self.upload(commit, mutate(self.built[commit], self.rng), replace="true")
        elif action < 0.25 and len(self.built) > 3:
            self.call("DELETE", "build", commit=commit.sha)
            del self.built[commit]
        elif action < 0.29 and any(c.branch == "left" for c in self.built):
            pruned = self.call("POST", "prune", older_than=1, keep="left")["builds"]
            doomed = {c.sha for c in self.built if c.branch == "right"}
            assert {build["commit"] for build in pruned} == doomed
            self.built = {c: kernels for c, kernels in self.built.items() if c.branch != "right"}

    def previous(self, commit):
        return next((a for a in commit.ancestors() if a in self.built), None)

    def last_sighting(self, commit, name):
        """The kernel in the nearest earlier build that has it, or None."""
        earlier = (self.built[a] for a in commit.ancestors() if a in self.built)
        return next((kernels[name] for kernels in earlier if name in kernels), None)

    def main_line(self):
        return sorted((c for c in self.built if c.branch == "main"), key=lambda c: c.sha)

    def verify_build(self, commit):
        kernels = self.call("GET", "kernels", commit=commit.sha)["kernels"]
        assert [(k["name"], k["registers"], k["static_smem"]) for k in kernels] == [
            (f"k{name:02}", *usage[:2]) for name, usage in sorted(self.built[commit].items())
        ]
        base = self.previous(commit)
        if base and commit.branch == "main":
            verdict = self.call("GET", "check", commit=commit.sha)
            before, after = self.built[base], self.built[commit]
            assert verdict["baseline"]["commit"] == base.sha
            assert {change["name"] for change in verdict["changes"]} == {
                f"k{name:02}" for name in {*before, *after}
                if self.last_sighting(commit, name) != after.get(name)
            }

    def verify_history(self, name):
        having = [c for c in self.main_line() if name in self.built[c]]
        expected = [(c.sha, self.built[c][name][0]) for c in having]
        if expected:
            series = self.call("GET", "history", pattern=f"k{name:02}")["series"]
            points = [(p["commit"], p["registers"]) for each in series for p in each["points"]]
            assert sorted(points) == expected

    def ending(self, later, name, registers):
        """The commit that fixes a regression or removes its kernel for good, and whether it is a
        removal."""
        for commit in later:
            if self.built[commit].get(name, (registers,))[0] < registers:
                return commit.sha, False
        last = max(index for index, commit in enumerate(later) if name in self.built[commit])
        return (later[last + 1].sha, True) if last + 1 < len(later) else (None, False)

    def verify_regressions(self):
        line, expected = self.main_line(), set()
        for index, commit in enumerate(line):
            for name, (registers, *_) in self.built[commit].items():
                if registers > (self.last_sighting(commit, name) or (registers,))[0]:
                    expected.add((f"k{name:02}", commit.sha,
                                  *self.ending(line[index:], name, registers)))
        listed = self.call("GET", "regressions")["regressions"]
        assert sorted(
            (r["name"], r["introduced"]["commit"], r["fixed"] and r["fixed"]["commit"],
             r["removed"])
            for r in listed
        ) == sorted(expected)
        overview = self.call("GET", "overview")
        assert overview["open_count"] == sum(r["status"] == "open" for r in listed)
        assert [point["kernel_count"] for point in overview["trend"]] == [
            len(self.built[c]) for c in line
        ]

    def verify_view(self):
        with closing(sqlite3.connect(f"file:{self.daemon.database}?mode=ro", uri=True)) as database:
            rows = database.execute("SELECT commit_sha, name, registers FROM kernel_usage")
            assert sorted(rows) == sorted(
                (c.sha, f"k{name:02}", usage[0])
                for c, kernels in self.built.items()
                for name, usage in kernels.items()
            )
            assert database.execute("PRAGMA foreign_key_check").fetchall() == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_store_agrees_with_a_plain_model(daemon, seed):
    rng = random.Random(seed)
    commits = grow_repository(rng)
    lateness = rng.choice([2, 8, 100])
    model = Model(daemon, rng)
    for commit in sorted(commits, key=lambda c: int(c.sha[1:]) + rng.uniform(0, lateness)):
        model.upload(commit, commit.kernels)
        model.disturb()
        if model.built:
            model.verify_build(rng.choice(list(model.built)))
        if model.main_line():
            model.verify_history(rng.randrange(KERNELS))
        if model.main_line() and rng.random() < 0.5:
            model.verify_regressions()
    for commit in model.built:
        model.verify_build(commit)
    model.verify_regressions()
    model.verify_view()
