"""A branch is judged against its target, whatever the clone; heads, tags and the default branch."""
import json
import subprocess

import pytest

from builds import log_of
from cuda import write

GOOD, BAD = log_of(a=32), log_of(a=128)


def upload(project, log, *flags, **options):
    return project.json("ingest", *flags, "-", stdin=log, **options)


def commit_and_upload(project, repository, log, *flags):
    repository.commit("work on " + repository.git("branch", "--show-current"))
    return upload(project, log, *flags)["commit"]


def enter_clone(cli, repository, name, *flags):
    cli.folder = repository.folder.parent / name
    repository.git("clone", *flags, f"file://{repository.folder}", cli.folder)


def github_push(cli, commit, branch, **event):
    write(cli, {"event.json": json.dumps({"commits": [], **event})})
    return {"GITHUB_ACTIONS": "true", "GITHUB_SHA": commit, "GITHUB_REF": f"refs/heads/{branch}",
            "GITHUB_EVENT_PATH": "event.json"}


@pytest.fixture
def topic(project, repository):
    """Main has a build and moves on; topic regresses in its first commit. Gives the fork point."""
    fork = commit_and_upload(project, repository, GOOD)
    repository.git("branch", "topic")
    repository.git("branch", "release-2")
    commit_and_upload(project, repository, BAD)
    repository.git("switch", "topic")
    commit_and_upload(project, repository, BAD)
    return fork


def test_a_shallow_clone_is_deepened_or_the_check_stops(project, repository, cli, topic):
    before = repository.git("rev-parse", "HEAD")
    head = [repository.commit(subject) for subject in ("two", "three")][-1]
    enter_clone(cli, repository, "shallow", "--depth=1")
    job = github_push(cli, head, "topic", before=before)
    offline = job | {"PTXTRACK_NO_FETCH": "1"}
    upload(project, BAD, env=offline)
    assert "git fetch --unshallow" in project.error("check", "--allow-first", env=offline)
    upload(project, BAD, env=job)
    assert project.json("check", status=1, env=job)["baseline"]["commit"] == topic


def test_a_request_merged_meanwhile_is_not_judged_against_its_own_head(project, repository):
    fork = commit_and_upload(project, repository, GOOD)
    repository.git("switch", "--create", "topic")
    commit_and_upload(project, repository, BAD)
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "--message", "merged", "topic")
    upload(project, BAD)
    repository.git("switch", "--detach", fork)
    repository.git("merge", "--no-ff", "--message", "the service's trial merge", "topic")
    request = ("--branch", "pull/7", "--target-branch", "main")
    upload(project, BAD, *request)
    assert project.json("check", *request, status=1)["baseline"]["commit"] == fork


def test_check_lends_its_own_ancestry_to_a_build_that_came_without(project, repository):
    first = commit_and_upload(project, repository, GOOD)
    parent, head = repository.commit("not built"), repository.commit("built elsewhere")
    project.cli.folder = repository.folder.parent
    project.ingest(head, BAD, parent=parent)
    assert "no baseline" in project.error("check", "--commit", head)
    project.cli.folder = repository.folder
    assert project.json("check", status=1)["baseline"]["commit"] == first


def test_check_fetches_further_back_where_it_must(project, repository, cli, daemon):
    cli.environment = {**cli.environment, "PTXTRACK_SERVER": daemon.url}
    built = commit_and_upload(project, repository, GOOD)
    unbuilt = "commit refs/heads/main\ncommitter t <t@example.invalid> 1 +0000\ndata 0\n"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repository.folder, check=True, text=True,
                   input=f"{unbuilt}from {built}\n" + unbuilt * 299)
    repository.commit("at last")
    enter_clone(cli, repository, "shallow", "--depth=1")
    upload(project, BAD)
    baseline = project.json("check", status=1)["baseline"]
    assert (baseline["commit"], baseline["skipped_commits"]) == (built, 300)


def test_a_remote_that_is_gone_is_named_and_loses_no_upload(project, repository, cli, topic):
    repository.commit("two")
    enter_clone(cli, repository, "shallow", "--depth=1")
    repository.folder.rename(repository.folder.with_name("gone"))
    result = cli.run("ingest", "--project", project.name, "-", stdin=BAD)
    assert "could not be deepened" in result.stderr and "Stored" in result.stdout
    assert project.json("check", status=1)["baseline"]["commit"] == topic


@pytest.mark.parametrize("target", ["origin/main", "refs/heads/main", "release-2"])
def test_a_target_is_found_in_any_spelling_and_without_builds(project, repository, topic, target):
    commit_and_upload(project, repository, BAD)
    assert project.json("check", "--target-branch", target, status=1)["baseline"]["commit"] == topic


def test_a_mistyped_target_is_no_first_build(project, topic):
    assert "'mian' has no build" in project.error("check", "--target-branch=mian", "--allow-first")


def test_unbuilt_commits_of_the_target_are_counted_or_not_claimed(project, repository):
    built = commit_and_upload(project, repository, GOOD)
    merge_base = [repository.commit("not built") for _ in range(3)][-1]
    repository.git("switch", "--create", "docs")
    commit_and_upload(project, repository, GOOD)
    baseline = project.json("check")["baseline"]
    assert (baseline["commit"], baseline["skipped_commits"]) == (built, 3)
    assert merge_base[:10] in baseline["reason"]
    upload(project, GOOD, "--commit", "other", "--parent", merge_base, "--branch", "other")
    baseline = project.check("other")["baseline"]
    assert (baseline["skipped_commits"], "merge base" in baseline["reason"]) == (None, False)


def test_a_merge_is_not_judged_against_what_it_merges(project):
    project.ingest("m1", GOOD)
    project.ingest("f1", BAD, parent="m1", branch="topic")
    project.ingest("m3", BAD, parent="m2,f1")
    assert "no baseline" in project.error("check", "--commit", "m3", "--allow-first")


def test_a_build_that_a_force_push_dropped_hides_no_merge_base(project):
    project.ingest_line(GOOD, GOOD, GOOD)
    project.ingest("amended", GOOD, parent="c2")
    project.ingest("f1", GOOD, parent="c1", branch="topic")
    project.ingest("f2", GOOD, parent="f1,c3", branch="topic")
    assert project.check("f2")["baseline"]["commit"] == "c2"


def test_a_stored_merge_base_gives_way_once_a_force_push_drops_its_build(project, repository):
    def build(subject, log):
        commit = repository.commit(subject)
        project.json("ingest", "-", stdin=log)
        return commit

    kept = build("kept", GOOD)
    dropped = build("a regression that main will drop", BAD)
    repository.git("checkout", "-b", "topic")
    topic = build("topic", BAD)
    repository.git("checkout", "main")
    assert project.check(topic)["baseline"]["commit"] == dropped
    repository.git("reset", "--hard", kept)
    build("rewritten", GOOD)
    verdict = project.check(topic)
    assert (verdict["verdict"], verdict["baseline"]["commit"]) == ("fail", kept)


def test_before_the_target_has_a_build_a_branch_is_held_to_its_first(project):
    project.ingest("f1", GOOD, "--default-branch", "main", branch="topic")
    project.ingest("f2", BAD, parent="f1", branch="topic")
    project.ingest("f3", BAD, parent="f2", branch="topic")
    assert "--allow-first" in project.error("check", "--commit", "f3")
    verdict = project.check("f3", "--allow-first")
    assert (verdict["verdict"], verdict["baseline"]["commit"]) == ("fail", "f1")


def test_a_guess_never_changes_the_default_branch(project, repository, cli, topic):
    repository.commit("two")
    enter_clone(cli, repository, "workspace", "--single-branch")
    assert "settings --default-branch" in upload(project, BAD)["notes"][0]
    assert project.json("check", status=1)["baseline"]["commit"] == topic
    assert project.json("settings") == {"default_branch": "main"}
    assert "has no build" in project.error("settings", "--default-branch", "mian")
    project.json("settings", "--default-branch", "topic")
    assert project.json("check")["verdict"] == "pass"


def test_what_a_workspace_has_checked_out_is_no_default_branch(project, repository, cli):
    repository.commit("one")
    repository.git("switch", "--create", "topic")
    enter_clone(cli, repository, "clone")
    upload(project, GOOD)
    assert project.json("settings") == {"default_branch": "main"}


def test_a_guess_fills_a_blank(project, repository, cli):
    repository.git("switch", "--create", "develop")
    repository.commit("one")
    enter_clone(cli, repository, "clone")
    upload(project, GOOD, "--branch", "topic")
    assert project.json("settings") == {"default_branch": "develop"}
    assert "has no build" in project.error("prune", "--older-than", 0)


def test_a_request_stays_out_of_the_branch_that_it_names(daemon):
    daemon.call("POST", "projects/app/builds", GOOD, commit="m1", branch="main")
    stored = daemon.call("POST", "projects/app/builds", BAD, commit="p1", parent="m1",
                         branch="main", target_branch="main", pull_request=7, default_branch="p")
    assert stored["branch"] == "pull/7"
    assert daemon.call("GET", "projects/app/build")["commit"] == "m1"
    merged = daemon.call("POST", "projects/app/builds", BAD, commit="p1", branch="main")
    assert merged["branch"] == "main"


def test_the_head_follows_a_reset_but_not_a_job_that_runs_again(project, repository, cli):
    def head():
        return project.json("show")["build"]["commit"]

    first = commit_and_upload(project, repository, GOOD)
    second = commit_and_upload(project, repository, BAD)
    enter_clone(cli, repository, "job")
    job = github_push(cli, first, "main")
    upload(project, GOOD, "--commit", first, env=job)
    assert head() == second
    repository.git("reset", "--hard", first)
    upload(project, GOOD, "--commit", first, env=job)
    assert (head(), project.regressions()) == (first, [])
    upload(project, BAD, env=github_push(cli, second, "main"))
    assert head() == first


def test_the_head_follows_a_reset_outside_ci(project, repository):
    first = commit_and_upload(project, repository, GOOD)
    commit_and_upload(project, repository, BAD)
    repository.git("reset", "--hard", first)
    upload(project, GOOD)
    assert project.trend("a") == [[(first, 32)]]
    project.ingest("next", GOOD, parent=first)
    assert project.json("show")["build"]["commit"] == "next"


def test_a_commit_first_uploaded_under_another_name_loses_no_regression(project):
    project.ingest("m1", GOOD)
    project.ingest("r1", BAD, parent="m1", branch="release")
    project.ingest("r2", BAD, parent="r1", branch="hotfix")
    project.ingest("r2", BAD, parent="r1", branch="release")
    project.ingest("r3", BAD, parent="r2", branch="v2.1")
    project.ingest("r4", BAD, parent="r3", branch="release")
    assert project.regressions("--branch", "release") == [("a", "r1", "open")]


def test_tags_come_from_git_and_stand_for_their_commits(project, repository):
    first = commit_and_upload(project, repository, GOOD)
    repository.git("tag", "--annotate", "--message", "Made later", "v1.2")
    second = commit_and_upload(project, repository, BAD, "--tag", "v1.3")
    repository.git("tag", "--delete", "v1.2")
    assert [b["tags"] for b in project.json("builds")["builds"]] == [["v1.3"], ["v1.2"]]
    assert project.check("v1.3", "--base", "v1.2")["baseline"]["commit"] == first
    assert project.json("tag", "best/é", "--commit", "v1.2")["commit"] == first
    project.json("tag", "v1.2", "--delete")
    assert [(t["name"], t["commit"]) for t in project.json("tag")["tags"]] == [
        ("v1.3", second), ("best/é", first)
    ]
    assert "has no build" in project.error("tag", "v2", "--commit", "nowhere")


def test_prune_keeps_patterns_and_tags_and_refuses_a_typo(project):
    old = ("--time", "2020-01-01")
    project.ingest("m1", GOOD, *old)
    for commit, branch in [("r1", "release/1"), ("r2", "release/2"), ("f1", "topic")]:
        project.ingest(commit, GOOD, *old, parent="m1", branch=branch)
    project.ingest("t1", GOOD, *old, "--tag", "v1", parent="m1", branch="gone")
    prune = ("prune", "--older-than", 30, "--keep", "origin/release/*")
    assert "'relase/3'" in project.error(*prune, "--keep", "relase/3")
    assert [build["commit"] for build in project.json(*prune)["builds"]] == ["f1"]


def test_a_policy_link_that_leads_nowhere_is_an_error(project, repository, cli):
    commit_and_upload(project, repository, GOOD)
    (cli.folder / ".ptxtrack").symlink_to("shared/policy")
    assert "link to shared/policy" in project.error("check", "--allow-first")
    assert "link to shared/policy" in project.error("ingest", "-", stdin=GOOD)


def test_a_forks_main_stays_off_main_where_another_branch_is_the_default(project):
    project.ingest("d1", log_of(a=32), "--default-branch", "develop", branch="develop")
    assert project.ingest("f1", log_of(a=32), "--pull-request", 4)["branch"] == "pull/4"


@pytest.mark.parametrize("origin", ["{}/.", "{}/./.git", "{}/sub/..", "../kernels/"])
def test_a_project_is_named_after_its_origin_s_folder(cli, repository, origin):
    repository.commit("first")
    repository.git("remote", "add", "origin", origin.format(cli.folder.parent / "kernels"))
    assert " of kernels " in cli.run("ingest", "-", stdin=GOOD).stdout
