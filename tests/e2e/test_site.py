"""The files that `site` writes. The browser tests open them."""
import json

import pytest

from harness import kernel_log


@pytest.fixture
def stored(cli):
    cli.environment["PTXTRACK_PROJECT"] = "kernels"
    for number, registers in enumerate((32, 33, 200)):
        cli.run("ingest", "--commit", f"c{number}", "--parent", f"c{number - 1}", "--branch=main",
                "--subject", "Caf\u00e9 </script>", *["--tag", "v1"] * (number == 0), "-",
                stdin=kernel_log("k", registers))
    cli.run("ingest", "--commit", "half", "--parent", "c2", "--branch", "main", "--shard", "a",
            "--shards", 2, "-", stdin=kernel_log("k", 32))


def answers(folder, operation):
    """By commit, for the answers that are about one."""
    def load(name, start, end):
        return json.loads((folder / name).read_text("ascii").removeprefix(start).removesuffix(end))

    return {each["params"].get("commit"): load(each["file"], "ptxtrackAnswer(", ");\n")
            for each in load("data/index.js", "ptxtrackSite = ", ";\n")["answers"]
            if each["operation"] == operation and "base" not in each["params"]}


def test_the_site_has_the_answers_of_the_commands(cli, stored, start_daemon):
    cli.run("site", "--output", "public", "--url", "https://example.invalid/kernels")
    site = cli.folder / "public"
    assert answers(site, "check")["c2"] == cli.json("check", "--commit", "c2", "--variant",
                                                    "default", status=1)
    assert set(answers(site, "build")) == {"c0", "c1", "c2", "half"}
    assert set(answers(site, "kernels")) == {"c0", "c2"}
    assert "<svg" in (site / "badge.svg").read_text()
    assert "https://example.invalid/kernels" in (site / "regressions.atom").read_text()

    daemon = start_daemon(database=cli.environment["PTXTRACK_DB"])
    cli.run("site", "--output", "remote", "--server", daemon.url)
    for operation in ("check", "kernels", "history"):
        assert answers(cli.folder / "remote", operation) == answers(site, operation)


def test_writing_again_removes_only_the_sites_own_files(cli, stored):
    cli.run("site", "--output", "public")
    data = cli.folder / "public/data"
    (data / "mine.js").write_text("mine")
    before = set(data.iterdir())
    cli.run("site", "--output", "public", "--builds", 2)
    assert set(answers(data.parent, "build")) == {"c0", "c2", "half"}
    assert before - set(data.iterdir()) and (data / "mine.js").exists()


def test_another_site_and_a_mistyped_project_are_refused(cli, stored):
    (cli.folder / "index.html").write_text("mine")
    assert "folder of its own" in cli.error("site", "--output", ".")
    assert "kernles" in cli.error("site", "--output", "public", "--project", "kernles")
    assert [path.name for path in cli.folder.iterdir()] == ["index.html"]
