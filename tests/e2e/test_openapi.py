"""The OpenAPI document, held against the daemon that serves it."""
import json
import re

import jsonschema
import pytest

from harness import kernel_log
from serving import LOG, SPILLING_LOG, sha, upload

PROFILE = "symbol,grid_blocks,block_size,total_ns\n_Z5saxpyPf,8,256,1000\n"
WARNING = "ptxas warning : Stack size for entry function 'other' cannot be statically determined\n"


@pytest.fixture
def document(daemon):
    return daemon.call("GET", "openapi.json")


def operations(document):
    return {
        operation["operationId"]: (method.upper(), path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def assert_answers_as_described(daemon, document, name, values, log=None):
    """Builds the request from the document alone, as a generated client would."""
    method, path, operation = operations(document)[name]
    places = {parameter["name"]: parameter["in"] for parameter in operation["parameters"]}
    query = {key: value for key, value in values.items() if places.get(key) == "query"}
    members = {key: value for key, value in values.items() if key not in places}
    if members:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.validate(members, {**schema, "additionalProperties": False})
    url = path.format(**{"project": "demo", **values})
    response = daemon.request(method, url, json.dumps(members) if members else log, **query)
    body = response.read()
    assert response.status < 300, (name, body)
    content = operation["responses"][str(response.status)]["content"]
    described = content[response.headers.get_content_type()]
    if response.headers["Content-Type"] == "application/json":
        schema = {**described["schema"], "components": document["components"]}
        jsonschema.validate(json.loads(body), schema)


def test_every_operation_answers_as_the_document_says(daemon, document):
    upload(daemon, 1, LOG + kernel_log("gone", 8))
    second = "ptxas info    : 4 bytes gmem\n" + WARNING + SPILLING_LOG + kernel_log("other", 8)
    upload(daemon, 2, second, parent=sha(1))
    regression = daemon.call("GET", "projects/demo/regressions")["regressions"][0]
    third = {"commit": sha(3), "branch": "topic", "parent": [sha(2)]}
    calls = [
        *((name, {}) for name in (
            "projects", "project", "builds", "build", "kernels", "overview", "regressions", "gpus",
            "badge", "feed", "backup", "export", "integrity", "metrics", "health", "session",
            "openapi", "metric_table",
        )),
        ("kernels", {"group": "family"}),
        ("kernels", {"format": "csv"}),
        ("history", {"pattern": "*"}),
        ("blame", {"pattern": "saxpy"}),
        ("check", {"commit": sha(2)}),
        ("check_log", {"base": sha(1)}, SPILLING_LOG),
        ("occupancy", {"gpu": "H100", "registers": 64, "curves": "true"}),
        ("diff", {"old": LOG, "new": second}),
        ("parse", {}, second),
        ("parse", {"summary": "true"}, second),
        ("ingest", third, LOG),
        ("ingest", third, LOG),
        ("triage", {"ids": [regression["id"]], "note": "still faster"}),
        ("sizes", {}),
        ("upload_profile", {"commit": sha(1)}, PROFILE),
        ("add_profile", {"commit": sha(1), "profile": PROFILE}),
        ("overview", {}),
        ("check", {"commit": sha(2)}),
        ("variants", {"commit": sha(2)}),
        ("tag", {"tag": "v1", "commit": sha(1)}),
        ("tags", {}),
        ("builds", {"tagged": "true"}),
        ("kernels", {"search": "gone", "former": "true"}),
        ("delete_tag", {"tag": "v1"}),
        ("settings", {"default_branch": "main"}),
        ("create_token", {"name": "ci", "access": "read"}),
        ("tokens", {}),
        ("revoke_token", {"name": "ci"}),
        ("prune", {"older_than": 30}),
        ("delete_build", {"commit": sha(3)}),
        ("delete_project", {}),
    ]
    assert {name for name, *_ in calls} == set(operations(document))
    for call in calls:
        assert_answers_as_described(daemon, document, *call)


def test_an_error_answers_as_the_document_says(daemon, document):
    content = document["components"]["responses"]["Problem"]["content"]
    response = daemon.request("GET", "/api/v1/projects/absent")
    schema = content[response.headers["Content-Type"]]["schema"]
    jsonschema.validate(json.load(response), {**schema, "components": document["components"]})


def test_the_document_is_consistent(document):
    for reference in re.findall(r'"\$ref": "#/(.*?)"', json.dumps(document)):
        _, section, name = reference.split("/")
        assert name in document["components"][section]
    for schema in document["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    for _, path, operation in operations(document).values():
        in_path = {each["name"] for each in operation["parameters"] if each["in"] == "path"}
        assert in_path == set(re.findall("{(.*?)}", path))
