"""Usage: extract-recipes.py FOLDER

Writes each recipe into FOLDER as a whole workflow for actionlint, or as a script for shellcheck.
Fails for the mistakes that neither of those knows.
"""
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

VERSION = re.findall(r"AC_INIT\(\[ptxtrack\], *\[([\d.]+)", Path("configure.ac").read_text())[0]
GITLAB_JOB_KEYS = {"after_script", "allow_failure", "artifacts", "before_script", "cache", "image",
                   "extends", "needs", "parallel", "rules", "script", "stage", "tags", "variables"}


def version_key(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def find_recipes() -> Iterator[tuple[str, str]]:
    for path in [*Path("integrations").glob("*/*.yml"), *Path(".github/workflows").glob("*.yml")]:
        yield str(path), path.read_text()
    for path in [Path("README.md"), *Path("docs").glob("*.md")]:
        blocks = re.findall(r"^```ya?ml\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL)
        for number, block in enumerate(blocks, 1):
            yield f"{path}-{number}", block


def as_workflow(recipe: Any) -> dict[str, Any] | None:
    """The manual shows steps or jobs alone. None for a recipe that is GitLab's."""
    if isinstance(recipe, list):
        recipe = {"example": {"runs-on": "ubuntu-latest", "steps": recipe}}
    if any(isinstance(job, dict) and "runs-on" in job for job in recipe.values()):
        recipe = {"jobs": recipe}
    if "jobs" not in recipe:
        return None
    # YAML 1.1 reads the key `on` as true.
    return {"on": recipe.pop(True, "push"), **recipe}


def find_workflow_mistakes(workflow: dict[str, Any]) -> Iterator[str]:
    for name, job in workflow["jobs"].items():
        for step in job.get("steps", []):
            action, _, ref = step.get("uses", "").partition("@")
            if action == "OWNER/ptxtrack":
                if version_key(ref) < version_key(VERSION):
                    yield f"{name} uses {ref}, not v{VERSION}"
                # actionlint checks the inputs only of an action that is in the repository.
                step["uses"] = "./"
            if action == "actions/deploy-pages":
                granted = job.get("permissions", workflow.get("permissions", {}))
                if "environment" not in job:
                    yield f"{name} deploys to Pages without an environment"
                if any(granted.get(scope) != "write" for scope in ("pages", "id-token")):
                    yield f"{name} deploys to Pages without write access to pages and id-token"


def write(folder: Path, name: str, text: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name.replace("/", "-")).write_text(text)


def extract(folder: Path) -> Iterator[str]:
    """Yields the mistakes."""
    for step in yaml.safe_load(Path("action.yml").read_text())["runs"]["steps"]:
        if "uses" in step and not re.search("@[0-9a-f]{40}$", step["uses"]):
            yield f"action.yml: {step['uses']} is not pinned to a commit"
    for name, text in find_recipes():
        recipe = yaml.safe_load(text)
        if workflow := as_workflow(recipe):
            yield from (f"{name}: {mistake}" for mistake in find_workflow_mistakes(workflow))
            write(folder / ".github/workflows", f"{name}.yml", yaml.dump(workflow))
            continue
        recipe.pop("variables", None)
        if not all(isinstance(job, dict) for job in recipe.values()):
            yield f"{name} is neither a workflow, nor its jobs or steps, nor GitLab's jobs"
            continue
        for job_name, job in recipe.items():
            yield from (f"{name}: {job_name} has the unknown key {key}"
                        for key in job.keys() - GITLAB_JOB_KEYS)
            for part in ("before_script", "script", "after_script"):
                write(folder / "shell", f"{name}-{job_name}-{part}", "\n".join(job.get(part, [])))
    jenkinsfile = Path("integrations/jenkins/Jenkinsfile").read_text()
    write(folder / "shell", "Jenkinsfile", "\n".join(re.findall(r"\bsh '(.*)'", jenkinsfile)))


mistakes = "\n".join(extract(Path(sys.argv[1])))
sys.exit(mistakes or 0)
