"""A build is held to its own policy, from whichever folder it is judged."""
from cuda import write
from harness import Repository, kernel_log


def test_a_checkout_is_held_to_its_budgets_from_the_folder_above(cli):
    log = kernel_log("k", 120)
    write(cli, {"old.log": log, "src/.ptxtrack": "max_registers = 40\n", "src/build/k.log": log})
    Repository(cli.folder / "src", cli.environment)
    build = ("--project", "p", "--commit", "c1", "--branch", "main")
    cli.run("diff", "old.log", "src/build/k.log", status=1)
    cli.run("ingest", *build, "src/build/k.log")
    cli.run("check", *build, "--allow-first", status=1)
    write(cli, {".ptxtrack": ""})
    cli.run("diff", "old.log", "src/build/k.log")
