"""Where an upload is filed, what it may say of its origin, and when it is the same again."""
import coded
from harness import kernel_log


def test_a_pull_request_from_a_branch_called_main_stays_off_main(cli, repository):
    repository.commit("Start")
    cli.run("ingest", "-", stdin=kernel_log("k", 32))
    repository.git("switch", "--detach")
    repository.commit("A fork's work")
    stored = cli.json("ingest", "--branch", "main", "--pull-request", 4, "-",
                      stdin=kernel_log("k", 128))
    assert stored["branch"] == "pull/4"


def test_no_commit_passes_while_a_variant_lacks_a_shard(cli, repository):
    for shards in (), ("--shard", "a", "--shards", 2):
        repository.commit("Build")
        cli.run("ingest", "-", stdin=kernel_log("k", 32))
        cli.run("ingest", "--variant", "other", *shards, "-", stdin=kernel_log("k", 32))
    assert "variant 'other'" in cli.error("check")
    assert cli.json("check", "--variant", "default")["verdict"] == "pass"


def test_secrets_in_urls_are_neither_shown_nor_stored(cli, repository, tmp_path):
    repository.commit("Start")
    repository.git("remote", "add", "origin", "https://me:a/SECRET@git.invalid/p.git?token=SECRET")
    link = "https://me:SECRET@ci.invalid/job/1"
    result = cli.run("ingest", "--format", "json", "--job-url", link, "--commit-url", link, "-",
                     stdin=kernel_log("k", 32), env={"PTXTRACK_NO_FETCH": "1"})
    assert "SECRET" not in result.stdout + result.stderr and "ci.invalid/job/1" in result.stdout
    assert not any(b"SECRET" in path.read_bytes() for path in tmp_path.glob("cli.db*"))


def test_a_build_stored_without_its_code_may_be_sent_again_with_it(cli, repository):
    repository.commit("Start")
    cli.run("ingest", "-", stdin=coded.facts(coded.row("k", None)))
    assert cli.json("ingest", "-", stdin=coded.facts(coded.row("k", 1)))["stored"] == "same"
    assert "other contents" in cli.error("ingest", "-", stdin=coded.facts(coded.row("j", 1)))
