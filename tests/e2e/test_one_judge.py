"""On random histories, everything that gives a verdict agrees with `check`.

PTXTRACK_JUDGE_SEEDS sets how many histories are played."""
import json
import os
import random
import re

import pytest

from harness import kernel_log
from profiles import profile_text
from serving import MockServer, metrics, wait_until

SEEDS = int(os.environ.get("PTXTRACK_JUDGE_SEEDS", 12))
BUILDS = 10  # as many as the overview lists
KERNELS = "abcde"
POLICY_PARTS = (
    "gpus = A100, RTX 3090\n",
    "[kernel a]\nmax_registers = 40\n",
    "[kernel b]\nblock_size = 1024\n",
    "[kernel c]\nmax_spills = 8\n",
    "[kernel e]\nignore = true\n",
    "[waiver a]\nmax_spills = 16\nmin_occupancy = 50%\nreason = measured\n",
    "[waiver c]\nmax_registers = 128\nreason = measured\nexpires = 2999-01-01\n",
    "[waiver d]\nmax_spills = 64\nmax_registers = 128\nreason = old\nexpires = 2021-01-01\n",
)
INPUT_RULES = {"ambiguous", "not_judged", "unknown_gpu"}


def play(dice):
    """Yields the log of each build, and whether the build failed."""
    kernels = {name: {"registers": 32, "spills": 0, "parameters": "v"} for name in KERNELS}
    for number in range(BUILDS):
        for kernel in kernels.values():
            if dice.random() < 0.3:
                kernel["registers"] = dice.choice((24, 32, 34, 48, 72, 128))
            if dice.random() < 0.15:
                kernel["spills"] = dice.choice((0, 0, 16, 64))
            if dice.random() < 0.05:
                kernel["parameters"] = dice.choice(("v", "i", "ii"))
        logs = [
            kernel_log(f"_Z1{name}{k['parameters']}", k["registers"], spills=k["spills"])
            for name, k in kernels.items()
        ]
        dice.shuffle(logs)
        damage = dice.choice(("cut", "gap", "failed") + 5 * (None,)) if number else None
        if damage == "cut":
            logs[-1] = logs[-1].splitlines(keepends=True)[0]
        yield "".join(logs[:-1] if damage == "gap" else logs), damage == "failed"


def profile_of(log, dice):
    """A profile in which about half of the log's kernels ran."""
    symbols = re.findall(r"Function properties for (\w+)", log)
    return profile_text({
        symbol: (dice.choice((8, 100000)), dice.choice((64, 256, 512)), 50)
        for symbol in dice.sample(symbols, len(symbols) // 2 + 1)
    })


def figures(kernel):
    """Without what depends on its build's profile."""
    return kernel and {key: kernel[key] for key in kernel.keys() - {"occupancy", "time_share"}}


def news(check):
    """By kernel, the findings of `check` that say that it got worse in this build."""
    found = {
        change["name"]: [
            finding
            for finding in change["findings"]
            if finding["severity"] != "pass" and finding["rule"] not in INPUT_RULES
            and (finding["rule"] != "budget"
                 or figures(change["before"]) != figures(change["after"]))
        ]
        for change in check["changes"]
        if change["before"] != change["after"]
    }
    return {name: findings for name, findings in found.items() if findings}


def brief(culprit):
    fixed = culprit["fixed"] and culprit["fixed"]["commit"]
    commit = culprit["introduced"]["commit"]
    return (commit, fixed, *(culprit[key] for key in ("name", "severity", "message", "removed")))


def assert_diff_agrees(cli, check, old_log, new_log, policy):
    (cli.folder / "old.log").write_text(old_log)
    (cli.folder / ".ptxtrack").write_text(policy)
    diff = cli.json("diff", "old.log", "-", stdin=new_log, status=None)
    # Only history knows of earlier sightings and profiles.
    if not check["profile"] and not any("last sighting" in note for note in check["notes"]):
        assert (diff["verdict"], diff["changes"]) == (check["verdict"], check["changes"])


def assert_regressions_agree(regressions, checks):
    listed = {(each["introduced"]["commit"], each["name"]): each for each in regressions}
    assert len(listed) == len(regressions)
    for commit, check in checks.items():
        for name, findings in news(check).items():
            regression = listed.pop((commit, name), None)
            if regression:
                assert {key: regression[key] for key in ("rule", "severity", "message")} in findings
            else:  # a kernel that stays over its budget has one regression
                assert {finding["rule"] for finding in findings} == {"budget"}
    assert not listed


def assert_history_agrees(history, checks):
    marked = {
        (point["commit"], series["name"]): point["regression"]
        for series in history["series"]
        for point in series["points"]
        if "regression" in point
    }
    assert marked == {
        (commit, name): {key: findings[0][key] for key in ("severity", "message")}
        for commit, check in checks.items()
        for name, findings in news(check).items()
    }


def assert_events_agree(events, checks):
    posted = {
        event["build"]["commit"]: sorted(each["message"] for each in event["regressions"])
        for event in events
    }
    for commit, check in checks.items():
        failures = [findings[0] for findings in news(check).values()] + check["findings"]
        messages = sorted(each["message"] for each in failures if each["severity"] == "fail")
        assert posted.pop(commit, []) == messages
    assert not posted


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_view_agrees_with_check(seed, start_daemon, cli, environment):
    dice = random.Random(seed)
    policy = "".join(part for part in POLICY_PARTS if dice.random() < 0.5)
    logs, verdicts, checks = {}, {}, {}
    with MockServer((204, "")) as receiver:
        environment.update(PTXTRACK_WEBHOOK_URL=receiver.url, PTXTRACK_WEBHOOK_SECRET="secret")
        daemon = start_daemon()

        def ask(path, **query):
            return daemon.call("GET", f"projects/p/{path}", **query)

        for number, (log, failed) in enumerate(play(dice)):
            commit = f"c{number}"
            logs[commit] = log
            profiled = seed % 2 and not failed and dice.random() < 0.3
            daemon.call(
                "POST", "projects/p/builds", log, commit=commit, branch="main", policy=policy,
                parent=[f"c{number - 1}"] if number else [], failed=json.dumps(failed),
                time=f"2020-01-{number + 1:02}",
                profile=[profile_of(log, dice)] if profiled else [],
            )
            if not number:
                continue
            check = ask("check", commit=commit)
            verdicts[commit] = check["verdict"]
            if not failed:
                checks[commit] = check
                assert_diff_agrees(cli, check, logs[check["baseline"]["commit"]], log, policy)
        wait_until(lambda: metrics(daemon)["ptxtrack_webhook_pending"] == 0)
        count = receiver.requests.qsize()
        assert_events_agree([json.loads(receiver.next_request()[1]) for _ in range(count)], checks)

    overview = ask("overview")
    assert {each["commit"]: each["verdict"] for each in overview["builds"][:-1]} == verdicts
    regressions = ask("regressions", severity="warn")["regressions"]
    assert_regressions_agree(regressions, checks)
    history = ask("history", pattern="*")
    assert_history_agrees(history, checks)
    headlines = [each for series in history["series"] for each in series["regressions"]]
    assert set(map(brief, headlines)) == set(map(brief, regressions))
    blamed = [each for each in ask("blame", pattern="*")["culprits"] if each["severity"] != "pass"]
    assert set(map(brief, blamed)) == set(map(brief, regressions))

    failing = sum((each["status"], each["severity"]) == ("open", "fail") for each in regressions)
    words = {"pass": "passing", "warn": "warnings", "fail": "failing"}
    with daemon.request("GET", "/api/v1/projects/p/badge.svg") as badge:
        expected = f"{failing} regression" if failing else words[verdicts[f"c{BUILDS - 1}"]]
        assert overview["open_count"] == failing and expected in badge.read().decode()
