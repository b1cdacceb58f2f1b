"""--profile: each kind of file, and which kernel each name in it means."""
import csv
import gzip
import io
import json
import re
import sqlite3

import pytest

from diffing import in_file
from harness import ROOT, kernel_log
from profiling import save, shares, table

PROFILES = ROOT / "tests" / "profiles"
APP_LOG = (PROFILES / "app.log").read_text()
APP_LAUNCHES = {
    "blend": (256, 0),
    "sim::each<main::lambda#1>": (128, 0),
    "sim::each<main::lambda#2>": (512, 0),
    "sim::norm<32, false>": (32, 0),
    "sim::norm<1024, true>": (1024, 0),
    "sim::stage": (256, 100000),
}


def unpacked(name):
    return gzip.decompress((PROFILES / name).read_bytes())


def k(symbol, registers=32, **figures):
    return kernel_log(symbol, registers, "sm_90", **figures)


def parse(cli, log, profile):
    return cli.json("parse", "--profile", save(cli, profile), "-", stdin=log)


def refusal(cli, profile):
    return cli.error("parse", "--profile", save(cli, profile), "-", stdin=APP_LOG)


def launches(result):
    return {
        each["name"]: (each["occupancy"]["block_size"], each["occupancy"]["dynamic_smem"])
        for each in result["kernels"]
        if each["occupancy"]["block_size_source"] == "profile"
    }


def test_both_forms_from_nsight_compute_give_the_program_s_launches(cli):
    with io.StringIO(unpacked("ncu-raw.csv.gz").decode()) as text:
        rows = list(csv.DictReader(text))[1:]
    times = [(row["Kernel Name"], float(row["gpu__time_duration.sum"])) for row in rows]
    blend = sum(time for name, time in times if "blend" in name) / sum(time for _, time in times)
    for name in ("ncu-details.csv.gz", "ncu-raw.csv.gz"):
        result = parse(cli, APP_LOG, (PROFILES / name).read_bytes())
        assert launches(result) == APP_LAUNCHES and result["profile"]["matched_share"] == 1
        assert shares(result["kernels"])["blend"] == pytest.approx(blend, abs=0.01)
        assert shares(result["kernels"])["never_run"] == 0


def test_awkward_names_from_nsight_compute_each_find_their_kernel(cli):
    log = (PROFILES / "names.log").read_text()
    result = parse(cli, log, unpacked("names.ncu.csv.gz"))
    assert result["profile"]["matched_share"] == 1
    assert sum(bool(each["time_share"]) for each in result["kernels"]) == 14


def resaved(data, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(csv.reader(io.StringIO(data.decode())))
    return text.getvalue()


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b'[rank 0] {"step": 1}\n==PROF== Connected\n' + data + b"$ \n",
        lambda data: b'{"step": 1}\n' + data,
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: resaved(data, ";"),
        lambda data: data + data,
    ],
)
def test_a_csv_as_people_keep_it_reads_the_same(cli, change):
    assert launches(parse(cli, APP_LOG, change(unpacked("ncu-details.csv.gz")))) == APP_LAUNCHES


@pytest.mark.parametrize("place", [1, 2])
@pytest.mark.parametrize("cell", ["", "12"])
def test_a_row_without_an_id_is_not_taken_for_the_units(cli, place, cell):
    rows = unpacked("ncu-raw.csv.gz").decode().splitlines()
    rows.insert(place, f",{cell}" * rows[0].count(","))
    assert launches(parse(cli, APP_LOG, "\n".join(rows))) == APP_LAUNCHES


@pytest.mark.parametrize("time, share", [(400, 0.75), (200, 0.5)])
def test_a_row_of_sums_is_no_launch(cli, time, share):
    rows = table(("hot", 8, 64, 300), ("cold", 8, 64, 100), ("Total", 16, 128, time))
    assert shares(parse(cli, k("hot"), rows)["kernels"]) == {"hot": share}


def test_a_rounded_size_is_not_taken_for_more_than_it_is(cli):
    data = unpacked("ncu-details.csv.gz").replace(b'block","100"', b'block","32.77"')
    assert launches(parse(cli, APP_LOG, data))["sim::stage"] == (256, 32768)


def test_pytorch_s_one_figure_is_split_into_static_and_dynamic(cli):
    norm = "at::native::vectorized_layer_norm_kernel<c10::Half, float, false>(int)"
    log = k("tile_matmul", 110) + k(norm, smem=8)
    result = parse(cli, log, (PROFILES / "torch.trace.json.gz").read_bytes())
    assert sorted(launches(result).values()) == [(128, 16), (256, 98304)]
    events = json.loads(unpacked("torch.trace.json.gz"))["traceEvents"]
    times = [(each["name"], each["dur"]) for each in events if each.get("cat") == "kernel"]
    matched = sum(time for name, time in times if "matmul" in name or "layer_norm" in name)
    assert result["profile"]["matched_share"] == pytest.approx(matched / sum(t for _, t in times))
    assert result["profile"]["gpu"] == "NVIDIA H100 80GB HBM3"
    assert launches(parse(cli, log, json.dumps(events))) == launches(result)


def nsys_export(path, mangled):
    """The tables as the user guide of Nsight Systems lists them; older ones lack mangledName."""
    database = sqlite3.connect(path)
    database.executescript(
        f"""
        CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE TARGET_INFO_GPU (vmId, id, name, smCount, computeMajor, computeMinor);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
            start, end, deviceId, demangledName, shortName, registersPerThread, gridX, gridY, gridZ,
            blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory
            {", mangledName" if mangled else ""});
        INSERT INTO TARGET_INFO_GPU VALUES (0, 0, 'NVIDIA H100 80GB HBM3', 132, 9, 0);
        INSERT INTO StringIds VALUES (1, 'void sim::norm<(int)1024, (bool)1>(float *, int)'),
            (2, 'norm'), (3, '_ZN3sim4normILi1024ELb1EEEvPfi'), (4, 'ampere_sgemm_128x64_nn');
        """
    )
    rows = [
        (100, 400, 0, 1, 2, 32, 64, 2, 1, 32, 16, 2, 4096, 512, 3),
        (500, 800, 0, 1, 2, 32, 64, 2, 1, 32, 16, 2, 4096, 512, 3),
        (900, 1100, 0, 4, 4, 122, 8, 8, 1, 128, 1, 1, 0, 0, None),
    ]
    for row in (row if mangled else row[:-1] for row in rows):
        marks = ",".join("?" * len(row))
        database.execute(f"INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({marks})", row)
    database.commit()
    database.close()
    return path.read_bytes()


@pytest.mark.parametrize("mangled", [True, False])
def test_an_export_of_nsight_systems_is_read(cli, tmp_path, mangled):
    export = nsys_export(tmp_path / "report.sqlite", mangled)
    result = parse(cli, APP_LOG, gzip.compress(export) if mangled else export)
    assert launches(result) == {"sim::norm<1024, true>": (1024, 512)}
    assert (result["profile"]["matched_share"], result["profile"]["tool"]) == (0.75, "nsys")
    assert "damaged" in refusal(cli, export[:5000])


def extended_export(path, script):
    nsys_export(path, True)
    database = sqlite3.connect(path)
    database.executescript(script)
    database.close()
    return path.read_bytes()


def test_the_gpu_of_an_export_is_the_one_that_cuda_numbered(cli, tmp_path):
    export = extended_export(
        tmp_path / "report.sqlite",
        """INSERT INTO TARGET_INFO_GPU VALUES (0, 1, 'NVIDIA H200', 132, 9, 0);
        CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
        INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 7), (0, 0, 8);
        ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD globalPid DEFAULT 117440512;""",
    )
    assert parse(cli, APP_LOG, export)["profile"]["gpu"] == "NVIDIA H200"


def test_graphs_that_were_traced_whole_are_missing_time(cli, tmp_path):
    script = "CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 0 AS start, 9000 AS end"
    export = extended_export(tmp_path / "report.sqlite", script)
    assert "--cuda-graph-trace node" in parse(cli, APP_LOG, export)["profile"]["missing"]


@pytest.mark.parametrize("name", ["ncu-details.csv.gz", "ncu-raw.csv.gz"])
@pytest.mark.parametrize("group, point", [(".", ","), ("\u202f", ","), ("\u2019", ".")])
def test_numbers_are_read_in_any_locale(cli, name, group, point):
    marks = {ord(","): group, ord("."): point}
    text = unpacked(name).decode()
    local = re.sub(r'"[0-9][0-9,.]*"', lambda number: number[0].translate(marks), text)
    assert local != text and parse(cli, APP_LOG, local) == parse(cli, APP_LOG, text)


def test_whole_bytes_have_no_fraction_and_other_tables_are_passed_over(cli):
    start = '"0","k","(256, 1, 1)","(12.288, 1, 1)","9.0"'
    text = f"""\
"ID","Kernel Name","Block Size","Grid Size","CC","Metric Name","Metric Unit","Metric Value"
{start},"Duration","ns","89.728"
"GPU ID","GPU Name","CPU Affinity"
"0","NVIDIA A30","0-7"
{start},"Dynamic Shared Memory Per Block","byte/block","32.768"
"""
    result = parse(cli, k("k"), text)
    assert (launches(result), result["profile"]["total_ns"]) == ({"k": (256, 32768)}, 89728)


def test_unescaped_quotes_in_a_python_frame_hide_no_kernel(cli):
    frame = '{"cat": "python_function", "name": "say "kernel" "now",\n"ts": 1},'
    text = unpacked("torch.trace.json.gz").decode()
    quoted = text.replace('"traceEvents": [', '"traceEvents": [' + frame)
    assert quoted != text
    assert parse(cli, k("tile_matmul", 110), quoted) == parse(cli, k("tile_matmul", 110), text)


def test_several_profiles_add_up(cli):
    flags = ["--profile", save(cli, table(("a", 8, 64, 900)), "rank0")]
    flags += ["--profile", save(cli, table(("b", 8, 64, 100)), "rank1")]
    result = cli.json("parse", *flags, "-", stdin=k("a") + k("b"))
    assert shares(result["kernels"]) == {"a": 0.9, "b": 0.1}


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "no kernel launch"),
        (APP_LOG, "this is no profile"),
        ('{"name": "app"}', "no profile"),
        ('{"traceEvents": []}', "no kernel launch"),
        ('{"ptxtrack_profile": 99}', "newer ptxtrack"),
        (unpacked("torch.trace.json.gz")[:20000], "cut short"),
        ((PROFILES / "torch.trace.json.gz").read_bytes()[:2000], "truncated"),
        (unpacked("ncu-raw.csv.gz")[:-100], "cut short"),
        (unpacked("ncu-details.csv.gz").replace(b'"30.62"', b'"3.0.62"'), "cannot read"),
        (table(("k", 2.5, 64, 5)), "whole number"),
        ('"Kernel Name","Block Size","Invocations","Average"', "without --print-summary"),
        ("Start (ns),Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Name", "nsys stats"),
        ('{"traceEvents": [{"cat": "kernel", "dur": 1,5}]}', "LC_ALL=C"),
        (unpacked("ncu-details.csv.gz").replace(b'"Duration"', b'"Other"'), "no durations"),
        (table(("k", 1, 2048, 5)), "impossible block size"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_profile_is_refused_with_the_cause(cli, data, cause):
    message = refusal(cli, data)
    assert cause in message and "run.profile" in message


@pytest.mark.parametrize(
    "symbols, reported, found",
    [
        (["_Z1kPf", "_Z1kPi"], "k(int *)", ["k(int*)"]),
        (["_Z1kPf"], "_Z1kPfi", ["k(float*)"]),
        (["_ZN1a1b1kEv", "_ZN1c1kEv"], "b::k()", ["a::b::k()"]),
        (["_ZN1a1kEv"], "k", ["a::k()"]),
        (["_ZN1a1kEv"], "other::k()", []),
        (["_Z1kILi1EEvv"], "void k<2>()", []),
        (["_Z1kILi1EEvv", "_Z1kILi2EEvv"], "k", None),
        (["_Z1kPf", "_Z1kPi"], "k", None),
        (["_ZN1a1kEv", "_ZN1b1kEv"], "k()", None),
        (["_Z1kILb1EEvv", "_Z1kILj1EEvv"], "void k<1>()", None),
    ],
)
def test_a_name_is_given_to_one_kernel_or_to_none(cli, symbols, reported, found):
    result = parse(cli, "".join(map(k, symbols)), table((reported, 8, 64, 100)))
    assert [each["signature"] for each in result["kernels"] if each["time_share"]] == (found or [])
    assert result["profile"]["ambiguous_share"] == (found is None)


def test_an_overload_from_elsewhere_adds_nothing_to_this_one(cli):
    result = parse(cli, k("_Z1kPf"), table(("k(float *)", 8, 64, 100), ("k(int *)", 8, 32, 300)))
    assert shares(result["kernels"]) == {"k": 0.25}


def test_static_kernels_of_one_name_are_told_apart_only_by_evidence(cli):
    def by_source(symbol, registers, *seen):
        log = in_file("a.cu", k(symbol, 32)) + in_file("b.cu", k(symbol, registers))
        kernels = parse(cli, log, table((symbol, 8, 64, 100, *seen)))["kernels"]
        return [each["source"] for each in kernels if each["time_share"]]

    assert by_source("_Z1kv", 64, 64) == ["b.cu"]
    assert by_source("_Z1kv", 64) == by_source("_Z1kv", 32, 32) == []
    assert by_source("_Z1kILi1EEvv", 32) == ["a.cu", "b.cu"]


def test_the_configurations_of_a_triton_kernel_get_their_own_launches(cli, corpus):
    trace = PROFILES / "torch.trace.json.gz"
    kernels = cli.json("parse", "--profile", trace, corpus / "triton/base")["kernels"]
    scales = [each["time_share"] for each in kernels if each["name"] == "row_scale"]
    assert len(set(scales)) == 2 and all(scales)


def test_all_that_ggml_launched_is_found(cli, corpus):
    log, launched = (next(corpus.glob("ggml-full/2-" + end)) for end in ("*.log.gz", "*.csv"))
    assert cli.json("parse", "--profile", launched, log)["profile"]["matched_share"] > 0.99
