"""Two logs and a policy in, a comparison out."""
import json

STATUS = {"pass": 0, "warn": 0, "fail": 1}


def write_inputs(cli, old, new, policy=None):
    (cli.folder / "old.log").write_text(old)
    (cli.folder / "new.log").write_text(new)
    if policy is not None:
        (cli.folder / ".ptxtrack").write_text(policy)
    return "old.log", "new.log"


def diff_files(cli, *arguments):
    result = cli.run("diff", "--format", "json", *arguments, status=None)
    assert result.returncode in (0, 1), result.stderr
    comparison = json.loads(result.stdout)
    assert result.returncode == STATUS[comparison["verdict"]]
    return comparison


def diff(cli, old, new, *flags, policy=None):
    return diff_files(cli, *flags, *write_inputs(cli, old, new, policy))


def in_file(source, *logs):
    """As CMake announces a compile."""
    heading = f"[ 50%] Building CUDA object CMakeFiles/app.dir/{source}.o\n"
    return heading + "ptxas info    : 0 bytes gmem\n" + "".join(logs)


def pairs(comparison):
    """The earlier and the later name of each change."""
    return {
        tuple(change[side] and change[side]["name"] for side in ("before", "after"))
        for change in comparison["changes"]
    }


def findings(comparison):
    """The rule and severity of everything that does not pass."""
    of_changes = [each for change in comparison["changes"] for each in change["findings"]]
    return {
        (each["rule"], each["severity"])
        for each in comparison["findings"] + of_changes
        if each["severity"] != "pass"
    }


def object_facts(symbol, registers, code_size, max_threads="-"):
    """A record file of the launcher's for one sm_80 kernel, in facts format 1."""
    figures = f"{registers} 0 - 0 0 - 0 1 {max_threads} {code_size} 0:360"
    return f"ptxtrack-facts 1\n{{}}\nkernel {symbol} sm_80 k.cu - ptxas - {figures}\nend 1\n"


def jit_facts(registers, threads, dynamic_smem, arch="sm_90"):
    """One kernel as a JIT cache describes it."""
    launch = f"required_threads={threads} dynamic_smem={dynamic_smem}"
    row = f"kernel matmul {arch} - - ptxas - {registers} 0 - 0 0 - 0 1 - - 0:360 {launch}"
    return f"ptxtrack-facts 2\n{{}}\n{row}\nend 1\n"


def messages(comparison):
    of_changes = [each for change in comparison["changes"] for each in change["findings"]]
    return [each["message"] for each in comparison["findings"] + of_changes]
