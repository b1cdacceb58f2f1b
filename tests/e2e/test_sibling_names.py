"""A shortened name keeps the argument that tells it from its siblings."""
from harness import kernel_log


def mangled(name):
    return f"{len(name)}{name}"


def test_a_function_among_the_arguments_is_named(cli):
    state = mangled("generator_state_with_a_rather_long_name")
    symbols = [
        f"_Z{mangled('generate_in_sequence')}I{state}fXadL_Z{mangled(draw)}IS0_EfPT_iEEEvv"
        for draw in ("draw_uniform", "draw_normal")
    ]
    kernels = cli.json("parse", "-", stdin="".join(kernel_log(each, 8) for each in symbols))
    names = sorted(kernel["name"] for kernel in kernels["kernels"])
    assert "&draw_normal" in names[0] and "&draw_uniform" in names[1]


def test_a_narrow_table_drops_the_arguments_that_all_share(project, cli):
    first, last = mangled("a_policy_that_all_of_them_share"), mangled("an_epilogue_that_all_share")
    project.ingest("c1", "".join(
        kernel_log(f"_Z4gemmI{first}Li{tile}E{last}Evv", 8) for tile in (64, 128)
    ))
    cli.environment["COLUMNS"] = "60"
    rows = [line for line in project.text("show").splitlines() if line.startswith("gemm<")]
    assert ", 64, " in rows[0] and ", 128, " in rows[1] and all("…" in row for row in rows)
