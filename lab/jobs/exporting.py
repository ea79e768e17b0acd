"""Exporting a run, and checking that the export answers as the run does."""

import io
import subprocess
import sys
import tempfile
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from lab.data import DataCard, Dataset
from lab.data.locating import locate
from lab.errors import Refusal
from lab.exchange.bundle import write_bundle
from lab.jobs import inspector
from lab.jobs.predicting import predict
from lab.jobs.service import worker_options
from lab.plan import chosen_backend
from lab.portable import inputs, layouts
from lab.store import Run

_EXAMPLES, _ROWS, _TOLERANCE = 24, 400, 1e-3
_OUTPUTS = 2**22  # values that are compared, at most
# It runs in the export's folder, and cannot import LayerLab.
_CHECK = """import sys
sys.modules["lab"] = None
from pathlib import Path
import numpy, network, predict
scratch = Path(sys.argv[1])
x = list(numpy.load(scratch / "x.npz").values())
numpy.save(scratch / "y.npy", predict.model.predict(x if x[1:] else x[0], verbose=0))
for sample in sys.argv[2:]:
    (scratch / "answers.csv").write_text(predict.predict(sample).to_csv(), "utf-8")
"""


class Exported(NamedTuple):
    folder: Path
    checked: int  # how many examples
    is_real: bool  # whether they were of its data, or synthetic
    difference: float  # the largest, as a probability, or in deviations of a target

    def __str__(self) -> str:
        examples = (
            "examples of its data"
            if self.is_real
            else "synthetic inputs, as its data changed or went"
        )
        return (
            f"Without LayerLab, it answers as the run does on {self.checked} {examples} (largest "
            f"difference {self.difference:.1g})."
        )


def export(run: Run, out: Path) -> Exported:
    """The folder appears only once the check has passed."""
    run.weights()
    if run.is_active:
        raise Refusal(f"{run.id} is still training. Wait for it, or stop it.")
    out = out.expanduser().resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise Refusal(f"{out} already exists, and is not an empty folder. Choose another.")
    dataset = None
    with suppress(Refusal):
        dataset = run.dataset()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=out.parent) as scratch:
        (folder := Path(scratch, "export")).mkdir()
        inspector.save_model(run, folder / "model.keras")
        write_bundle(run, dataset, folder)
        result = _check(run, dataset, folder, Path(scratch))
        out.mkdir(exist_ok=True)
        for path in folder.iterdir():
            path.rename(out / path.name)
    return result._replace(folder=out)


def _check(run: Run, dataset: Dataset | None, folder: Path, scratch: Path) -> Exported:
    card = run.card
    if dataset:
        x = dataset.examples.x[dataset.mixed("train")[:_EXAMPLES]]
    else:
        most = card.tokens or (255 if card.are_images else 2)
        x = np.random.default_rng(0).integers(0, most, (_EXAMPLES, *card.input_shape))
    x = x[: max(2, _OUTPUTS // prod(run.analysis().rows[-1].output_shape or ()))]
    given, expected = inspector.ask(run.workspace, "raw_outputs", run, x)
    np.savez(scratch / "x.npz", *given)
    samples = _raw_sample(dataset, card, scratch) if dataset else []
    options = worker_options(chosen_backend())
    options["cwd"] = folder
    options["env"]["CUDA_VISIBLE_DEVICES"] = "-1"
    command = [sys.executable, "-B", "-c", _CHECK, *map(str, (scratch, *samples))]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace", **options
    ) as process:
        tables = [pd.read_csv(io.StringIO(predict([run], each).to_csv())) for each in samples]
        log = process.communicate()[1]
    if process.returncode:
        raise Refusal(f"the export does not run: {log.strip().splitlines()[-1:]!s:.300}")
    errors = np.abs(np.load(scratch / "y.npy") - expected) / (card.target_scale or 1)
    is_same = errors.max() <= _TOLERANCE + 1e-6 * np.abs(expected / (card.target_scale or 1)).max()
    for ours in (table.select_dtypes("floating") for table in tables):
        theirs = pd.read_csv(scratch / "answers.csv")[ours.columns]
        is_same &= np.allclose(
            ours, theirs, 1e-5, _TOLERANCE * max(card.target_scale or [1]), equal_nan=True
        )
    if not is_same:
        raise Refusal("the export answers differently from the run, so it was not written.")
    return Exported(folder, len(x), dataset is not None, float(errors.max()))


def _raw_sample(dataset: Dataset, card: DataCard, scratch: Path) -> list[Path]:
    """A few of the source's files or rows, as they were given. Arrays need no preparing."""
    if card.learned.get("kind", "arrays") == "arrays":
        return []
    if card.is_of_any_length and card.kind == "text":
        lines = (" ".join(dataset.examples.label_of(i).split()) for i in dataset.mixed("train")[:4])
        (path := scratch / "sample.txt").write_text("\n".join(lines), "utf-8")
        return [path]
    with inputs.opened(locate(dataset.data.source), card.encoding, True) as (rows, encoding):
        if "file" not in encoding:
            cells = rows.sheet.cells.iloc[: _ROWS + encoding.get("window", 0)]
            cells = cells.rename(columns={encoding.get("text"): card.encoding.get("text")})
            cells.to_csv(path := scratch / "sample.csv", sep=rows.sheet.separator, index=False)
            return [path]
        assert rows.folder
        (path := scratch / "sample").mkdir()
        names = layouts.file_names(rows._replace(sheet=rows.sheet.take(slice(_EXAMPLES))), encoding)
        for number, name in enumerate(x for x in names if x in rows.folder):
            (path / f"{number}{Path(name).suffix}").write_bytes(rows.folder.read(name))
        return [path]
