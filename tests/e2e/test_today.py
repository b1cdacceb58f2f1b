"""What the API tells the dashboard is about today, and about the branch and variant asked for."""
import xml.etree.ElementTree as ElementTree

from builds import log_of
from coded import facts, row
from harness import kernel_log

ATOM = "{http://www.w3.org/2005/Atom}"


def upload(daemon, commit, log, branch="main", **query):
    daemon.call("POST", "projects/p/builds", log, commit=commit, branch=branch, **query)


def page(daemon, name):
    with daemon.request("GET", f"/api/v1/projects/p/{name}") as response:
        return response.read().decode()


def test_a_lasting_regression_leads_and_has_todays_figures(project):
    project.ingest_line(*(log_of(a=count) for count in (30, 64, 64, 128, 56)))
    lasting = project.json("regressions", "--status", "open")["regressions"][0]
    assert lasting["now"]["registers"] == 56 and "30 -> 56" in lasting["advice"]
    project.json("accept", "--note", "meant", lasting["id"])
    (series,) = project.json("history", "a")["series"]
    assert [each["status"] for each in series["regressions"]] == ["accepted", "fixed"]


def test_the_kernel_page_offers_only_commands_that_can_work(project):
    project.ingest_line(log_of(a=32, b=32), log_of(a=128, b=32), log_of(a=128))
    commands = {each["name"]: each["commands"] for each in project.json("history", "*")["series"]}
    assert commands["a"]["tune"].endswith("--base c1")
    assert commands["b"] == {"explain": None, "tune": None}


def test_a_kernel_dropped_for_one_architecture_is_not_gone(project):
    kept = kernel_log("a", 32, "sm_90")
    project.ingest_line(kernel_log("a", 32) + kept, kernel_log("a", 128) + kept, kept)
    assert project.json("regressions")["regressions"][0]["arch_dropped"]
    assert "dropped for this architecture" in project.text("history", "a")


def test_a_branch_lists_what_it_has_from_main(project):
    project.ingest_line(log_of(a=32, b=32), log_of(a=128, b=128), log_of(a=32, b=128))
    project.ingest("t1", log_of(a=128, b=32), parent="c2", branch="topic")
    answer = project.json("regressions", "--branch", "topic")
    assert [(each["name"], each["status"], each["inherited_from"])
            for each in answer["inherited"]] == [("a", "open", "main")]
    assert "accepts it there" in project.text("regressions", "--branch", "topic")


def test_questions_take_the_branch_that_is_checked_out(project, repository):
    repository.commit("first")
    project.json("ingest", "-", stdin=log_of(a=32))
    repository.git("switch", "--create", "topic")
    repository.commit("second")
    assert project.json("history", "a")["branch"] == "main"
    project.json("ingest", "-", stdin=log_of(a=40))
    for question in (["history", "a"], ["blame", "a"], ["regressions"]):
        assert project.json(*question)["branch"] == "topic"
    assert project.json("show")["kernels"][0]["registers"] == 40
    assert project.json("show", "--branch", "main")["kernels"][0]["registers"] == 32


def test_blame_offers_to_bisect_the_kernel_that_got_worst(project):
    project.ingest("c1", log_of(a=32, b=32))
    project.ingest("c3", log_of(a=250, b=32), parent="c2")
    project.ingest("c5", log_of(a=250, b=64), parent="c4")
    assert "ptxtrack bisect a c1 c3 --" in project.text("blame", "*")


def test_a_backport_follows_its_own_line(daemon):
    for day, (commit, parent, branch) in enumerate(
        [("v1.2", [], "main"), ("v1.3", ["v1.2"], "main"), ("v1.2.1", ["v1.2"], "stable")], 1
    ):
        upload(daemon, "c" + commit, log_of(a=32), branch, tag=commit, time=f"2020-01-0{day}",
               parent=["c" + each for each in parent])
    releases = daemon.call("GET", "projects/p/overview")["releases"]
    assert [(each["base"]["tags"], each["build"]["tags"]) for each in releases] == [
        (["v1.2"], ["v1.2.1"]), (["v1.2"], ["v1.3"])
    ]


def test_the_plain_badge_and_feed_cover_every_variant(daemon):
    for variant in ("cuda12", "cuda13"):
        for commit, registers in (("c1", 32), ("c2", 128)):
            upload(daemon, commit, log_of(a=registers), variant=variant)
    assert daemon.call("GET", "projects/p/kernels", commit="c1")["build"]["variant"] == "cuda12"
    assert "2 regressions" in page(daemon, "badge.svg")
    assert daemon.call("GET", "projects/p/regressions", all_variants="true")["total"] == 2
    entries = ElementTree.fromstring(page(daemon, "regressions.atom")).findall(ATOM + "entry")
    for member in ("id", "title"):
        assert len({entry.find(ATOM + member).text for entry in entries}) == 2
    assert all("focus=sm_80" in entry.find(ATOM + "link").get("href") for entry in entries)


def test_a_templates_sum_counts_members_that_came_and_went(project):
    def build(**sizes):
        return facts(*(row(f"_Z1tILi{name[1:]}EEvv", 1, size=size) for name, size in sizes.items()))

    project.ingest_line(build(t1=100, t2=1000), build(t1=356, t2=1000, t3=4000, t4=4000))
    (template,) = project.check("c2")["templates"]
    sums = template["metrics"]["code_size"]
    assert sums["after"] - sums["before"] == 8256


def test_sizes_tell_growth_deleted_files_and_loose_kernels(daemon):
    steady = row("big", 1, source="big.cu", size=9000) + row("loose", 1, source="-", size=10)
    upload(daemon, "c1", facts(*steady.splitlines(True), row("old", 1, source="old.cu")))
    upload(daemon, "c2", facts(*steady.splitlines(True), row("new", 1, source="-")), parent="c1")
    files = daemon.call("GET", "projects/p/sizes", sort="growth")["files"]
    assert [(each["source"] or each["family"], each["growth"], each["removed"])
            for each in files] == [
        ("new", 256, False), ("loose", 0, False), ("big.cu", 0, False), ("old.cu", -256, True)
    ]


def test_groups_sort_by_their_counts(project):
    project.ingest("c1", facts(row("a", 1, source="one.cu", spills=8), row("b", 1), row("c", 1)))
    for key, first in (("kernel_count", "k.cu"), ("spilling_count", "one.cu")):
        groups = project.json("show", "--group", "source", "--sort", key)["groups"]
        assert groups[0]["group"] == first
    assert "only groups" in project.error("show", "--sort", "kernel_count")
