"""`backfill` and `bisect`."""
import signal

import pytest

from cuda import PTX_MAKEFILE, needs, ptx, write

pytestmark = needs("nvcc", "make")

BROKEN = None


@pytest.fixture
def history(cli, repository):
    """Commits a kernel with each stack size in turn, and leaves work in progress."""

    def make(*stacks):
        commits = []
        for number, stack in enumerate(stacks):
            text = "nonsense" if stack is BROKEN else ptx("k", stack)
            write(cli, {"src/k.ptx": text, "src/Makefile": PTX_MAKEFILE})
            commits.append(repository.commit(f"Step {number}"))
        write(cli, {"src/k.ptx": "work in progress", "untracked": "notes"})
        return commits

    yield make
    assert repository.git("status", "--porcelain") == "M src/k.ptx\n?? untracked"
    assert (cli.folder / "src/k.ptx").read_text() == "work in progress"
    assert len(repository.git("worktree", "list").splitlines()) == 1


def test_backfill_stores_a_range_and_resumes(cli, history, tmp_path):
    commits = history(0, 48, BROKEN, 128)
    build = ("--", "sh", "-c", f"echo >>{tmp_path}/builds; make -C src")
    assert cli.json("backfill", "HEAD~2", *build)["stored"] == 2
    outcomes = [each["outcome"] for each in cli.json("backfill", "HEAD", *build)["commits"]]
    assert outcomes == ["present", "present", "failed", "stored"]
    assert "[4/4]" in cli.run("backfill", "HEAD", *build).stderr
    assert len((tmp_path / "builds").read_text()) == 4

    [series] = cli.json("history", "k")["series"]
    assert series["source"] == "src/k.ptx"
    assert [(point["commit"], point["local_memory"]) for point in series["points"]] == [
        (commits[0], 0), (commits[1], 48), (commits[3], 128)]


def test_backfill_builds_only_commits_that_touch_the_paths(cli, history):
    commits = history(0, 0, 48, 48, 128)
    result = cli.json("backfill", "HEAD", "*.ptx", "--", "make", "-C", "src")
    assert [each["commit"] for each in result["commits"]] == commits[0:5:2]
    assert cli.json("check", status=1)["baseline"]["commit"] == commits[2]
    assert "touches" in cli.error("backfill", "HEAD", "*.cu", "--", "make")


def test_backfill_stores_releases_under_their_tags(cli, repository, history):
    commits = history(0, 48, 48, 64, 128)
    build = ("--", "make", "-C", "src")
    assert "no tagged commit" in cli.error("backfill", "--tags", *build)
    cli.run("backfill", "HEAD~4", *build)
    repository.git("tag", "v1", commits[0])
    repository.git("tag", "--annotate", "--message", "Second", "v2", commits[1])
    repository.git("tag", "v2.1", commits[2])
    repository.git("tag", "v3", commits[4])
    result = cli.json("backfill", "--tags", "HEAD", "src", *build)
    assert [(each["commit"], each["outcome"]) for each in result["commits"]] == [
        (commits[0], "present"), (commits[1], "stored"), (commits[4], "stored")]
    assert cli.json("backfill", "--tags", *build)["stored"] == 1
    repository.git("tag", "v3.1", commits[4])
    assert cli.json("backfill", "--tags", *build)["present"] == 4
    assert {each["commit"]: sorted(each["tags"]) for each in cli.json("builds")["builds"]} == {
        commits[0]: ["v1"], commits[1]: ["v2"], commits[2]: ["v2.1"], commits[4]: ["v3", "v3.1"]}


def test_a_wrong_command_stores_nothing_and_blocks_no_later_backfill(cli, history):
    history(0, 48)
    assert "No targets" in cli.error("backfill", "HEAD", "--", "make")
    cli.folder /= "src"
    assert cli.json("backfill", "HEAD", "--", "make")["stored"] == 2
    cli.folder = cli.folder.parent


def test_an_interrupted_backfill_removes_its_work_tree(cli, history):
    history(0)
    cli.run("backfill", "HEAD", "--", "sh", "-c", "kill $PPID", status=-signal.SIGTERM)


def bisect(cli, good, pattern="k", **options):
    return cli.json("bisect", pattern, good, "HEAD", "--", "make", "-C", "src", **options)


def test_bisect_finds_the_failure_past_harmless_growth_and_broken_commits(cli, history):
    commits = history(0, 48, 48, BROKEN, 48, 128, 128, 128)
    result = bisect(cli, commits[0])
    assert result["commit"] == commits[5]
    assert "128" in result["findings"][0]["message"]


def test_bisect_builds_only_commits_that_touch_the_paths(cli, history):
    commits = history(0, 0, 0, 0, 0, 128, 128, 128, 128, 128, 128, 128)
    result = cli.json("bisect", "k", commits[0], "HEAD", "*.ptx", "--", "make", "-C", "src")
    assert (result["commit"], result["builds"]) == (commits[5], 3)
    assert "touches *.cu" in cli.error("bisect", "k", commits[0], "HEAD", "*.cu", "--", "make")


def test_bisect_looks_beyond_paths_that_do_not_hold_the_cause(cli, history):
    commits = history(0)
    (cli.folder / "untracked").rename(cli.folder / "notes")
    commits += history(0, 128, 128)
    result = cli.json("bisect", "k", commits[0], "HEAD", "notes", "--", "make", "-C", "src")
    assert result["commit"] == commits[2]


def test_bisect_gives_the_honest_range_beside_a_broken_commit(cli, history):
    commits = history(0, 0, BROKEN, 128, 128)
    result = bisect(cli, commits[0])
    assert (result["commit"], result["skipped"]) == (None, [commits[2]])
    assert {each["commit"] for each in result["candidates"]} == set(commits[2:4])


def test_bisect_judges_with_budgets_and_waivers_as_check_does(cli, history, tmp_path):
    commits = history(48, 64, 80, 128, 256)
    policy = tmp_path / "policy"

    def culprit(text):
        policy.write_text(text)
        result = cli.json("bisect", "k", commits[0], "HEAD", "--policy", policy,
                          "--", "make", "-C", "src")
        return commits.index(result["commit"]), result["findings"][0]["rule"]

    assert culprit("[kernel k]\nmax_local_memory = 50\n") == (1, "budget")
    assert culprit("[waiver k]\nreason = a table\nmax_local_memory = 128\n") == (4, "local_memory")
    # The good commit breaks this budget too, so it tells nothing.
    assert culprit("[kernel k]\nmax_local_memory = 8\n") == (3, "local_memory")


def test_bisect_names_what_is_wrong_with_its_ends(cli, history):
    commits = history(BROKEN, 128, 0)
    build = ("--", "make", "-C", "src")
    assert "no worse" in cli.error("bisect", "k", commits[1], "HEAD", *build)
    assert "matches 'other'" in cli.error("bisect", "other", commits[1], "HEAD", *build)
    assert "does not build" in cli.error("bisect", "k", commits[0], "HEAD", *build)
    assert "ancestor" in cli.error("bisect", "k", "HEAD", commits[0], *build)
