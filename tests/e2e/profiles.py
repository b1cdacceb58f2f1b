"""Makes small profiles."""
import json

COLUMNS = "grid_blocks block_size dynamic_smem launches total_ns registers static_smem total_smem"


def profile_text(launches):
    """Of an A100. `launches` maps a symbol to its blocks, block size and microseconds a launch."""
    kernels = [
        {"name": symbol, "shapes": [[blocks, size, 0, 10, 10000 * time, None, None, None]]}
        for symbol, (blocks, size, time) in launches.items()
    ]
    gpu = {"gpu": "NVIDIA A100-SXM4-80GB", "arch": 80, "sm_count": 108}
    head = {"ptxtrack_profile": 1, "tool": "ptxtrack", **gpu}
    return json.dumps({**head, "columns": COLUMNS.split(), "kernels": kernels})
