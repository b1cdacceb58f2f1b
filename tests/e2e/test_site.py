"""The files that `site` writes. The browser tests open them."""
import json
import re
from collections import ChainMap
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from cuda import needs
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


def answers(folder, operation, **params):
    """By commit, for the answers that are about one."""
    def load(name, start="ptxtrackAnswer(", end=");\n"):
        return json.loads((folder / name).read_text("ascii").removeprefix(start).removesuffix(end))

    def unpack(answer):
        if packed := answer.pop("packed", None):
            answer[packed["member"]] = [row for pack, first, count in packed["runs"]
                                        for row in load(index["packs"][pack])[first:first + count]]
        return answer

    index = load("data/index.js", "ptxtrackSite = ", ";\n")
    return {each["params"].get("commit"): unpack(load(each["file"])) for each in index["answers"]
            if each["operation"] == operation and "file" in each
            and all(each["params"].get(name) == params.get(name) for name in ("base", "show"))}


def published(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def test_the_site_has_the_answers_of_the_commands(cli, stored, start_daemon):
    cli.run("site", "--output", "public", "--url", "https://example.invalid/kernels")
    site = cli.folder / "public"
    checked = cli.json("check", "--commit", "c2", "--variant", "default", status=1)
    del checked["waivers"]
    assert answers(site, "check")["c2"] == checked
    assert set(answers(site, "build")) == {"c0", "c1", "c2", "half"}
    assert set(answers(site, "kernels")) == {"c0", "c1", "c2", "half"}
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
    cli.run("site", "--output", "public", "--builds", 1)
    assert set(answers(data.parent, "build")) == {"c0", "c2", "half"}
    assert before - set(data.iterdir()) and (data / "mine.js").exists()


def test_another_site_and_a_mistyped_project_are_refused(cli, stored):
    (cli.folder / "index.html").write_text("mine")
    assert "folder of its own" in cli.error("site", "--output", ".")
    assert "kernles" in cli.error("site", "--output", "public", "--project", "kernles")
    assert [path.name for path in cli.folder.iterdir()] == ["index.html"]


@pytest.mark.parametrize("name", ["badge.svg", "regressions.atom"])
def test_a_users_own_badge_or_feed_is_never_replaced(cli, stored, name):
    cli.run("site", "--output", "written")
    (cli.folder / "new").mkdir()
    for folder in ("new", "written"):
        (cli.folder / folder / name).write_text("mine")
        assert name in cli.error("site", "--output", folder)
        assert (cli.folder / folder / name).read_text() == "mine"


def test_another_projects_site_is_refused(cli, stored):
    cli.run("site", "--output", "public")
    cli.run("ingest", "--project", "other", "--commit", "c0", "-", stdin=kernel_log("k", 32))
    assert "project 'kernels'" in cli.error("site", "--output", "public", "--project", "other")


def test_each_badge_and_feed_keeps_its_meaning_when_a_variant_appears(cli, stored):
    cli.run("site", "--output", "public")
    site = cli.folder / "public"
    before = {path: path.read_text() for path in site.glob("*badge.svg")}
    assert len(before) == 2 and all("2 regressions" in text for text in before.values())
    for number in (1, 2):
        cli.run("ingest", "--commit", f"c{number}", "--branch", "main", "--variant", "a-newer",
                "-", stdin=kernel_log("k", 32))
    cli.run("site", "--output", "public")
    assert {path: path.read_text() for path in before} == before
    [added] = set(site.glob("*badge.svg")) - set(before)
    assert "passing" in added.read_text()

    feed = ElementTree.parse(site / "regressions.atom")
    assert len(feed.findall("{*}entry")) == 2
    assert all(urlsplit(each.text).scheme for each in feed.findall(".//{*}id"))
    assert feed.find("{*}link[@rel='self']").get("href") == "regressions.atom"


def test_side_branches_do_not_push_the_default_branch_out(cli, stored):
    for number in range(3):
        cli.run("ingest", "--commit", f"s{number}", "--parent", "c2", "--branch", f"side{number}",
                "-", stdin=kernel_log("k", 32))
    cli.run("site", "--output", "public", "--builds", 2)
    assert set(answers(cli.folder / "public", "build")) >= {"c1", "c2", "s0", "s1", "s2"}


def test_the_site_holds_no_source_text_home_folder_or_policy(cli):
    (cli.folder / ".ptxtrack").write_text("# PRIVATE comment\n")
    warning = "ptxas warning : Stack size for entry function 'k' has PRIVATE words\n"
    errors = "".join(f'{folder}/k.cuh(3): error: static assertion failed with "PRIVATE text"\n'
                     for folder in ("/home/PRIVATE", "/nfs/u/PRIVATE/x", "/usr/include"))
    for number, log in enumerate(["", warning, errors]):
        path = cli.folder.parent / "PRIVATE.log"
        path.write_text(kernel_log("k", 32 + 64 * number) + log)
        cli.run("ingest", "--project", "p", "--commit", f"c{number}", "--branch", "main", path)
    cli.run("site", "--project", "p", "--output", "public")
    site = cli.folder / "public"
    assert re.findall(".{0,80}PRIVATE", published(site)) == []
    places = {(each["file"], each["line"]) for each in answers(site, "build")["c2"]["diagnostics"]
              if each["file"]}
    assert len(places) == 3 and ("/usr/include/k.cuh", 3) in places


@needs("ptxas")
def test_the_site_does_not_quote_ptx_that_failed_to_assemble(cli):
    start = ".version 8.0\n.target sm_80\n.address_size 64\n"
    (cli.folder / "build").mkdir()
    (cli.folder / "build/good.ptx").write_text(start + ".visible .entry good() { ret; }\n")
    (cli.folder / "build/bad.ptx").write_text(start + ".visible .entry bad() { ret.PRIVATE; }\n")
    cli.run("ingest", "--project", "p", "--commit", "c0", "--branch", "main", "build")
    cli.run("site", "--project", "p", "--output", "public")
    text = published(cli.folder / "public")
    assert "bad.ptx" in text and "PRIVATE" not in text


def test_each_text_that_the_sites_operations_return_is_published_or_withheld_on_purpose():
    root = Path(__file__).parents[2]
    parts = [json.loads(path.read_text()) for path in (root / "daemon/openapi").glob("*.json")]
    schemas = ChainMap(*(part.get("components", {}).get("schemas", {}) for part in parts))
    results = ChainMap(*(part.get("x-results", {}) for part in parts))

    def text_members(schema, member):
        if "$ref" in schema:
            yield from text_members(schemas[schema["$ref"].split("/")[-1]], member)
        if "string" in schema.get("type", ()) or "enum" in schema:
            yield member
        for name, inner in schema.get("properties", {}).items():
            yield from text_members(inner, name)
        for kind in ("items", "prefixItems", "allOf", "anyOf", "oneOf"):
            inners = schema.get(kind) or []
            for inner in inners if isinstance(inners, list) else [inners]:
                yield from text_members(inner, member)

    operations = ("project metric_table builds build overview regressions sizes history check "
                  "kernels")
    members = {each for name in operations.split() for each in text_members(results[name], name)}
    listed = re.search(r"published\[\] = {(.*?)};", (root / "cli/site/redact.c").read_text(), re.S)
    words = " ".join(re.findall('"(.*?)"', listed[1])).split()
    assert members - set(words) == {"inputs", "policy", "waivers"}
