"""Makes small profiles."""
import csv
import io


def table(*launches, gpu="NVIDIA H100 80GB HBM3"):
    """A plain table of (name, grid blocks, block size, total ns[, registers]), 20 launches each."""
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(
        "gpu compute_capability sm_count launches dynamic_smem "
        "symbol grid_blocks block_size total_ns registers".split()
    )
    rows.writerows((gpu, "9.0", 132, 20, 0, *launch, "")[:10] for launch in launches)
    return text.getvalue()


def save(cli, data, name="run.profile"):
    (cli.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def shares(kernels):
    return {each["name"]: round(each["time_share"] or 0, 3) for each in kernels}
