"""Device code that is there is judged, or the verdict warns and names it."""
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import struct
import tarfile
import zipfile

import pytest

from coded import facts, row
from cuda import kernel, needs, only, ptx, tool, write
from diffing import diff, diff_files, findings, messages
from harness import PTXTRACK, ROOT, Cli, kernel_log

pytestmark = needs("nvcc", "ar", "gcc")

STACK = 4096


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """`other` and `k` as objects, `k` as LTO IR too, and `k` with a large stack in bare forms."""
    cli = Cli(tmp_path_factory.mktemp("built"), dict(os.environ))
    write(cli, {"other.cu": kernel("other"), "k.cu": kernel("k"),
                "light.ptx": ptx("k"), "heavy.ptx": ptx("k", STACK)})
    tool(cli, "nvcc", "-c", "-arch=sm_80", "-Xcompiler=-fPIC", "other.cu", "k.cu")
    tool(cli, "nvcc", "-dc", "-gencode=arch=compute_80,code=lto_80", "k.cu", "-o", "lto.o")
    # Not every toolkit can link with -dlto. A plain link of that source names the same module.
    tool(cli, "nvcc", "-dlink", "-rdc=true", "-arch=sm_80", "k.cu", "-o", "link.o")
    for name in ("light", "heavy"):
        tool(cli, "ptxas", "-arch=sm_80", f"{name}.ptx", "-o", f"{name}.cubin")
        tool(cli, "fatbinary", f"--create={name}.fatbin",
             f"--image3=kind=elf,sm=80,file={name}.cubin")
    return cli.folder


def fill(cli, folder, **files):
    """A dot in a file's name is given as an underscore."""
    (cli.folder / folder).mkdir(exist_ok=True)
    for name, content in files.items():
        data = content if isinstance(content, bytes) else content.read_bytes()
        (cli.folder / folder / name.replace("_", ".")).write_bytes(data)
    return folder


def embed(cli, library, *paths, objects=(), section=".rodata", padding=3):
    lines = [f'.fill {padding}, 1, 10\n.incbin "{path}"\n.byte 0\n' for path in paths]
    write(cli, {"image.s": f'.section {section},"a"\n{"".join(lines)}.section .note.GNU-stack\n'})
    (cli.folder / library).parent.mkdir(exist_ok=True)
    tool(cli, "gcc", "-shared", "image.s", *objects, "-o", library)
    return library


def symbols(parsed):
    return sorted(each["symbol"] for each in parsed["kernels"])


def offered_policy(text):
    return "\n".join(re.search(r"`(\[kernel \*\])`, `(.*?)` and `(.*?)`", text).groups()) + "\n"


@pytest.mark.parametrize("form", ["fatbin", "cubin", "ptx"])
def test_code_embedded_as_data_is_judged(cli, built, form):
    old, new = (embed(cli, f"{name}.so", built / f"{name}.{form}") for name in ("light", "heavy"))
    assert findings(diff_files(cli, old, new)) == {("local_memory", "fail")}


@pytest.mark.parametrize("padding", [65536 - 9, 65536 - 3, 65536])
def test_embedded_code_is_found_across_the_edge_of_a_block(cli, built, padding):
    library = embed(cli, "k.so", built / "light.fatbin", built / "heavy.cubin", padding=padding)
    assert symbols(cli.json("parse", library)) == ["k", "k"]


def test_embedded_code_and_the_file_it_was_made_from_count_once(cli, built):
    embed(cli, "build/libk.so", built / "heavy.fatbin", objects=[built / "other.o"])
    fill(cli, "build", k_fatbin=built / "heavy.fatbin", other_o=built / "other.o")
    parsed = cli.json("parse", "build")
    assert (symbols(parsed), parsed["gaps"]) == (["k", "other"], [])


def test_marks_that_occur_by_chance_are_passed_over(cli, built):
    fill(cli, ".", noise=b"\x50\xed\x55\xba\1\0\x10\0" + b"\x40" + bytes(99) + b"\x7fELF\2\1\1"
         + bytes(99) + b".version 1.2 of the manual")
    parsed = cli.json("parse", embed(cli, "k.so", "noise", objects=[built / "other.o"]))
    assert (symbols(parsed), parsed["gaps"]) == (["other"], [])


def test_embedded_ptx_needs_nothing_to_end_it(cli):
    write(cli, {"strings": ptx("a") + ptx("b") + "cannot open {}: {}"})
    parsed = cli.json("parse", embed(cli, "k.so", "strings"))
    assert (symbols(parsed), parsed["gaps"]) == (["a", "b"], [])


def test_ptx_beside_cubins_is_named_until_a_gpu_would_run_it(cli, built):
    library = embed(cli, "k.so", built / "heavy.ptx", objects=[built / "other.o"])
    [gap] = cli.json("parse", library)["gaps"]
    assert (gap["file"], gap["symbol"], gap["kernel_count"]) == ("k.so", "k", 1)
    assert findings(diff_files(cli, library, library)) == {("not_judged", "warn")}
    parsed = cli.json("parse", "--gpu", "A100", library)
    assert (only(parsed, "k")["stack_frame"], parsed["gaps"]) == (STACK, [])


def windows_object():
    return (struct.pack("<HHIIIHH", 0x8664, 1, 0, 0, 0, 0, 0)
            + struct.pack("<8sIIIIIIHHI", b".nv_fatb", 0, 0, 0, 0, 0, 0, 0, 0, 0x40400040))


UNREADABLE = {
    "LTO IR": lambda built: (built / "lto.o").read_bytes(),
    "is empty": lambda built: b"",
    "is damaged": lambda built: bytes(5000),
    "cut off": lambda built: (built / "k.o").read_bytes()[:3000],
    "Windows": lambda built: windows_object(),
    "ptxas cannot assemble": lambda built: (ptx("k") + "oops").encode(),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_the_kernels_of_a_file_that_cannot_be_read_are_not_removed(cli, built, cause):
    old = fill(cli, "old", other_o=built / "other.o", k_o=built / "k.o")
    new = fill(cli, "new", other_o=built / "other.o", k_o=UNREADABLE[cause](built))
    result = diff_files(cli, old, new)
    assert findings(result) == {("not_judged", "warn")}
    assert [(each["name"], each["lost"]) for each in result["changes"]] == [("k", True)]
    [message] = messages(result)
    assert "new/k.o " in message and cause in message

    write(cli, {".ptxtrack": offered_policy(message)})
    assert diff_files(cli, old, new)["verdict"] == "pass"
    (cli.folder / "new/other.o").unlink()
    assert cause in cli.error("parse", new)


def test_a_kernel_is_removed_if_the_unread_code_is_as_before(cli, built):
    old = fill(cli, "old", other_o=built / "other.o", k_o=built / "k.o", x_o=b"")
    new = fill(cli, "new", other_o=built / "other.o", x_o=b"")
    [change] = diff_files(cli, old, new)["changes"]
    assert change["status"] == "removed" and not change.get("lost")


def test_a_stored_build_warns_of_its_unread_code(cli, repository, built):
    for name in ("k.o", "lto.o"):
        repository.commit(name)
        cli.run("ingest", fill(cli, "build", other_o=built / "other.o", k_o=built / name))
    result = cli.json("check")
    assert findings(result) == {("not_judged", "warn")} and result["summary"]["lost"] == 1


def test_lto_ir_that_was_linked_leaves_no_gap(cli, built):
    parsed = cli.json("parse", fill(cli, "build", k_o=built / "lto.o", link_o=built / "link.o"))
    assert parsed["gaps"] == []


def test_a_link_replaces_whatever_lies_beside_lto_ir(cli, built):
    tool(cli, "nvcc", "-dc", "-dlto", "-arch=sm_80", "-Xptxas=-O0", str(built / "k.cu"))
    fill(cli, "b", k_o=cli.folder / "k.o", link_o=built / "link.o")
    [linked] = cli.json("parse", "b")["kernels"]
    assert linked["code_size"] == cli.json("parse", "b/link.o")["kernels"][0]["code_size"]


def test_a_cubin_that_claims_terabytes_stops_no_folder(cli, built):
    tool(cli, "fatbinary", "--create=k.fatbin", "--compress-all",
         f"--image3=kind=elf,sm=80,file={built / 'light.cubin'}")
    damaged = bytearray((cli.folder / "k.fatbin").read_bytes())
    struct.pack_into("<Q", damaged, 16 + 56, 1 << 50)
    parsed = cli.json("parse", fill(cli, "b", other_o=built / "other.o", k_fatbin=bytes(damaged)))
    assert parsed["kernel_count"] == 1 and "it claims" in parsed["gaps"][0]["reason"]


def test_a_thin_archive_is_read_through_and_a_missing_member_named(cli, built):
    fill(cli, "objects", other_o=built / "other.o", k_o=built / "k.o")
    (cli.folder / "build").mkdir()
    tool(cli, "ar", "rcsT", "build/libk.a", "objects/other.o", "objects/k.o")
    for path in ("build", "build/libk.a", "."):
        assert symbols(cli.json("parse", path)) == ["k", "other"]
    (cli.folder / "objects/k.o").unlink()
    assert [gap["file"] for gap in cli.json("parse", "build")["gaps"]] == [
        "build/libk.a: ../objects/k.o"]


def test_a_cupy_entry_is_read_however_long_its_name_expressions(cli, built):
    name = b"n" * 50000
    payload = (b"\x93CUPYNE\0" + struct.pack("<II", 1, len(name)) + name
               + (built / "heavy.cubin").read_bytes())
    entry = hashlib.sha1(payload).hexdigest().encode() + payload
    assert only(cli.json("parse", fill(cli, "cache", a_cubin=entry)), "k")["stack_frame"] == STACK


def tarred(**members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def test_damage_leaves_a_gap_only_where_there_was_device_code(cli, built):
    data = "".join(f"{number * number}\n" for number in range(9000)).encode()
    cubin = (built / "light.cubin").read_bytes()
    fill(cli, "build", other_o=built / "other.o", data_gz=gzip.compress(data)[:5000],
         data_tgz=tarred(data=data)[:5000], sample=b"\x7fELF\2\1" + bytes(30), main_cpp_o=b"",
         code_tgz=tarred(first=cubin, data=data)[:5000], unknown_tgz=tarred(a=cubin)[:20])
    parsed = cli.json("parse", "build")
    assert symbols(parsed) == ["k", "other"]
    assert [gap["file"] for gap in parsed["gaps"]] == ["build/code.tgz", "build/unknown.tgz"]

    with zipfile.ZipFile(cli.folder / "demo.whl", "w") as wheel:
        wheel.writestr("tests/data.gz", gzip.compress(data)[:5000])
        wheel.writestr("demo/k.cubin", cubin)
    assert symbols(cli.json("parse", "demo.whl")) == ["k"]


def test_a_failing_library_is_named_with_the_lines_that_leave_it_out(cli, built):
    for folder, name in (("old", "light"), ("new", "heavy")):
        fill(cli, folder, other_o=built / "other.o")
        embed(cli, f"{folder}/libvendor.so.{len(name)}", built / f"{name}.fatbin")
    result = diff_files(cli, "old", "new")
    assert (result["verdict"], result["changes"][0]["source"]) == ("fail", "libvendor.so")
    write(cli, {".ptxtrack": offered_policy("\n".join(result["notes"]))})
    assert diff_files(cli, "old", "new")["verdict"] == "pass"


def test_beside_the_launcher_s_objects_a_foreign_archive_is_named(cli, built):
    write(cli, {"own.ptx": ptx("own")})
    tool(cli, PTXTRACK, "cc", "nvcc", "-arch=sm_80", "-cubin", "own.ptx", "-o", "own.cubin")
    tool(cli, "ar", "rc", "libvendor.a", built / "k.o", "own.cubin")
    parsed = cli.json("parse", ".")
    assert symbols(parsed) == ["own"]
    assert [(gap["source"], gap["kernel_count"]) for gap in parsed["gaps"]] == [("libvendor.a", 1)]


CALLER = """.version 7.0\n.target sm_80\n.address_size 64\n.extern .func helper();
.visible .entry caller() { call helper; ret; }\n"""


def test_ptx_that_calls_another_module_has_provisional_figures(cli):
    write(cli, {"caller.ptx": CALLER})
    for _ in ("assembled", "cached"):
        parsed = cli.json("parse", "caller.ptx")
        assert symbols(parsed) == ["caller"] and "provisional" in parsed["notes"][0]


def test_one_relocatable_cubin_makes_only_its_own_kernels_provisional(cli, built):
    write(cli, {"caller.ptx": CALLER})
    tool(cli, "ptxas", "-c", "-arch=sm_80", "caller.ptx", "-o", "caller.cubin")
    library = embed(cli, "k.so", built / "light.cubin", "caller.cubin", built / "heavy.cubin")
    assert "The numbers of 1 kernel(s)" in cli.json("parse", library)["notes"][0]


def test_a_mistake_in_ptx_for_a_dropped_architecture_is_the_one_reported(cli):
    write(cli, {"k.ptx": ptx("k").replace("sm_70", "sm_35").replace("ret;", "mov.u32 %x, 1;")})
    assert "not defined for option" not in cli.error("parse", "k.ptx")


def test_descriptor_tiles_tell_triton_configurations_apart(cli):
    compiled = next((ROOT / "tests/triton/base").glob("*/*.cubin"))
    for tile in ("64x32", "128x64"):
        shutil.copytree(compiled.parent, cli.folder / "cache" / tile)
        write(cli, {f"cache/{tile}/{compiled.stem}.ttir":
                    f"tt.func public @k(%a: !tt.tensordesc<tensor<{tile}xf16>>) {{"})
    kernels = cli.json("parse", "cache")["kernels"]
    assert {each["configuration"].split()[-1] for each in kernels} == {
        "descriptors=64x32xf16", "descriptors=128x64xf16"}


def test_a_zstd_frame_with_a_long_window_is_read(cli):
    log = kernel_log("k", 32).encode()
    window_of_1_gb, last_raw_block = (30 - 10) << 3, len(log) << 3 | 1
    frame = b"\x28\xb5\x2f\xfd\0" + bytes([window_of_1_gb]) + last_raw_block.to_bytes(3, "little")
    fill(cli, ".", log_zst=frame + log, cut_zst=frame + log[:-5])
    assert symbols(cli.json("parse", "log.zst")) == ["k"]
    assert "truncated" in cli.error("parse", "cut.zst")


def test_a_log_beyond_the_limit_is_refused_unread(cli):
    with open(cli.folder / "huge.log", "wb") as log:
        log.truncate(2 << 30)
    assert "the limit for a log is 1 GB" in cli.error("parse", "huge.log")


def test_the_summary_lists_the_architectures(cli):
    log = kernel_log("k", 32, "sm_100") + kernel_log("k", 32, "sm_80")
    assert cli.run("parse", "--summary", "-", stdin=log).stdout == "2 kernels; sm_80, sm_100\n"


def test_a_death_of_ptxas_on_windows_fails_the_build(cli):
    log = kernel_log("k", 32) + "error   : 'ptxas' died with status 0xC00000FD\n"
    assert cli.json("parse", "-", stdin=log)["failed"]


@pytest.mark.parametrize("name, arch",
                         [("NVIDIA B300 SXM6 AC", "sm_103"), ("NVIDIA H20-3e", "sm_90")])
def test_a_gpu_is_known_by_the_name_that_its_driver_gives(cli, name, arch):
    log = kernel_log("k", 32, arch)
    assert only(cli.json("parse", "--gpu", name, "-", stdin=log), "k")["occupancy"]


def test_two_compiles_of_a_source_count_twice_and_a_copy_of_one_does_not(cli, built):
    tool(cli, "nvcc", "-c", "-arch=sm_80", str(built / "k.cu"), "-o", "twin.o")
    fill(cli, "b", k_o=built / "k.o", copy_o=built / "k.o", twin_o=cli.folder / "twin.o")
    assert cli.json("parse", "b")["kernel_count"] == 2


def test_kernels_in_the_host_compiler_s_lto_bytecode_are_named(cli, built):
    tool(cli, "nvcc", "-c", "-arch=sm_80", "-Xcompiler=-flto", str(built / "k.cu"), "-o", "k.o")
    fill(cli, "b", other_o=built / "other.o", k_o=cli.folder / "k.o")
    [gap] = cli.json("parse", "b")["gaps"]
    assert gap["file"] == "b/k.o" and "-ffat-lto-objects" in gap["reason"]


def spilling_function(cli, name):
    """Relocatable code with a kernel, and a function that saves its caller's registers."""
    source = (f'extern "C" __device__ int leaf(int);\n'
              f'extern "C" __device__ int {name}(int x) {{ return leaf(x) * leaf(x + 1) + x; }}\n')
    write(cli, {"theirs.cu": source + kernel("theirs")})
    tool(cli, "nvcc", "-rdc=true", "-cubin", "-arch=sm_80", "theirs.cu")
    return cli.folder / "theirs.cubin"


def test_the_device_runtime_s_functions_are_not_the_project_s(cli):
    assert cli.json("parse", str(spilling_function(cli, "__cudaCDP2Call")))["functions"] == []


def test_the_device_runtime_s_kernels_are_counted_and_not_judged(cli):
    names = ["__nv_static_52__f4510a67_22_cuda_device_runtime_cu_3ecce0c0_2317245__Z4copyv", "own"]
    entries = "".join(f".visible .entry {name}() {{ ret; }}\n" for name in names)
    write(cli, {"k.ptx": ".version 7.0\n.target sm_80\n.address_size 64\n" + entries})
    tool(cli, "ptxas", "-arch=sm_80", "k.ptx", "-o", "k.cubin")
    assert cli.json("parse", "k.cubin")["kernel_count"] == 2
    write(cli, {".ptxtrack": "max_registers = 1"})
    changes = cli.json("diff", "k.cubin", "k.cubin", status=1)["changes"]
    assert [each["name"] for each in changes] == ["own"]


def test_the_offered_lines_leave_out_all_of_a_library(cli, built):
    for folder in ("old", "new"):
        fill(cli, folder, other_o=built / "other.o")
    embed(cli, "new/libvendor.so.1.2", spilling_function(cli, "helper"), built / "light.ptx")
    result = diff_files(cli, "old", "new")
    assert findings(result) == {("spills", "fail"), ("not_judged", "warn")}
    [policy] = {offered_policy(text) for text in messages(result) + result["notes"] if "`" in text
                and "leave it out" in text}
    write(cli, {".ptxtrack": policy})
    assert diff_files(cli, "old", "new", "--policy", ".ptxtrack")["verdict"] == "pass"


def test_a_foreign_library_does_not_name_the_toolkit(cli, built):
    fill(cli, "b", z_cubin=built / "light.cubin")
    toolkit = cli.json("parse", "b")["toolkit"]
    other = "9" * (len(toolkit.split(".")[0])) + toolkit[toolkit.index("."):]
    fill(cli, "v", v_cubin=(built / "heavy.cubin").read_bytes().replace(
        toolkit.encode(), other.encode()))
    assert cli.json("parse", "v")["toolkit"] != toolkit
    embed(cli, "b/liba.so", cli.folder / "v/v.cubin")
    assert cli.json("parse", "b")["toolkit"] == toolkit


def test_unread_code_is_as_before_though_its_reason_is_worded_anew(cli, built):
    def stored(reason, *kernels):
        return facts(*kernels, "gap " + json.dumps(
            {"kind": "unread", "file": "v.o", "reason": reason}) + "\n")

    result = diff(cli, stored("was so", row("a", 1), row("b", 2)), stored("is so", row("a", 1)))
    assert result["summary"]["removed"] == 1


def test_losing_a_library_that_is_left_out_is_no_sign_of_a_partial_build(cli):
    theirs = [row(f"v{number}", number, source="libv.so") for number in range(8)]
    builds = facts(row("k", 9), *theirs), facts(row("k", 9))
    assert diff(cli, *builds)["verdict"] == "warn"
    policy = "[kernel *]\nsource = libv.so\nignore = yes\n"
    assert diff(cli, *builds, policy=policy)["verdict"] == "pass"
