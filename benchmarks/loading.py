"""Loading: `layerlab data` on synthetic sources, first from the files and then from the cache"""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil

from benchmarks.augmentation import write_pictures
from benchmarks.bench import header, row


def write_table(path, count):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(count, 6)).round(4), columns=[*"abcdef"])
    table = table.mask(rng.random(table.shape) < 0.02).assign(
        shop=rng.choice(["north", "south", "east", "west"], count),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, count), "D"),
        label=rng.choice(["kept", "returned"], count),
    )
    table.to_csv(path, index=False)
    return path


def timed(bench, file):
    """Seconds, and the peak of the memory that is not a mapped file."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "lab.cli", "data", file]
    process = psutil.Popen(command, env=bench.env, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        memory = process.memory_info()
        peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - started, peak


def measure(bench):
    header("source", "on disk", "as arrays", "first time", "peak memory", "from the cache")
    sources = {
        f"{n:,} rows of 9 columns": write_table(bench.folder / f"{n}.csv", n)
        for n in (250_000, 10**6)
    }
    for copies in (5, 25):
        folder = write_pictures(bench.folder / f"pictures-{copies}", 64, copies)
        sources[f"{2000 * copies:,} JPEGs of 64×64"] = folder
    for title, source in sources.items():
        (file := bench.folder / "data.yaml").write_text(
            f"data: {{source: {source}}}\nmodel: {{layers: []}}"
        )
        (seconds, peak), (again, _) = timed(bench, file), timed(bench, file)
        arrays = max(
            (bench.folder / "runs/.cache").glob("*/x.npy"), key=lambda x: x.stat().st_mtime
        )
        sizes = (
            sum(x.stat().st_size for x in (each, *each.rglob("*")) if x.is_file())
            for each in (source, arrays)
        )
        row(
            title,
            *(f"{x / 1e6:.0f} MB" for x in sizes),
            f"{seconds:.1f} s",
            f"{peak / 1e6:.0f} MB",
            f"{again:.1f} s",
        )
