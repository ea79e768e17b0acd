"""A first guess at a source's task and settings, for the user to confirm."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lab.data import labels, reading, synthetic, tables
from lab.data.examples import Progress, Request, TargetKind
from lab.data.locating import locate
from lab.data.roles import FEATURES, Roles
from lab.data.suspects import suspects
from lab.errors import Refusal
from lab.experiment import Data
from lab.portable import arrays, cells, corpus, files, layouts, listing, targets
from lab.portable.batch import OF_A_CORPUS, naming, quietly

_MANY_STEPS = 16


class Column(NamedTuple):
    name: str
    role: str
    kind: str  # what its cells look like
    gaps: int
    sample: list[str]
    has_classes: bool


def _table_at(request: Request) -> Path | None:
    path = locate(request.data.source)
    is_made = request.data.source in synthetic.MAKERS or arrays.is_arrays(path)
    if not is_made and request.target_kind in OF_A_CORPUS:
        return path if corpus.is_table(path) else None
    return None if is_made or not reading.is_table(request, path) else path


def columns_of(request: Request) -> list[Column]:
    """None, unless the source is a table. It need not be readable with these settings."""
    with naming(request.data.source):
        if not (path := _table_at(request)):
            return []
        with tables.opened(request, path, quietly) as roles:
            sheet = roles.sheet
            return [
                Column(
                    *(name, role, roles.kinds[name], int(cells.is_gap(sheet, sheet[name]).sum())),
                    sample=sheet[name].iloc[:: 1 + len(sheet) // 50].drop_duplicates().tolist()[:4],
                    has_classes=roles.has_classes(name),
                )
                for name, role in roles.by_column.items()
            ]


def propose(source: str, progress: Progress = quietly) -> tuple[TargetKind, dict[str, Any]]:
    """Under `ignore`, each column has its reason."""
    request = Request(Data(source=source), "class")
    with naming(source):
        if path := _table_at(request):
            with tables.opened(request, path, progress) as roles:
                return _for_table(roles, is_in_folder=files.is_folder(path))
        make, path = synthetic.MAKERS.get(source), locate(source)
        given = make() if make else arrays.load(path) if arrays.is_arrays(path) else {}
        if not given and (kind := _for_files(path)):
            return kind, {}
    if any(name.startswith("lengths") for name in given):
        return "transcript", {}
    y = given.get("y", given.get("y_train", np.zeros(1)))
    if y.dtype.kind not in "biuf" or not y.size or not y.ndim:
        return "class", {}
    if y.size > len(y) and (np.isin(y, (-1, 0, 1)) | np.isnan(y)).all():
        return "class" if (y.sum(axis=1) == 1).all() else "labels", {}
    return "class" if y.size == len(y) and (y % 1 == 0).all() else "numbers", {}


def _for_files(path: Path) -> TargetKind | None:
    """Texts in no class folders are running text. Beside sounds, they are transcripts."""
    with files.opened(path) as folder:
        texts, others = files.arrange(folder.names, corpus.SUFFIXES, has_classes=False)
    recorded = sum(listing.kind_of(each["item"]) in ("audio", "arrays") for each in others)
    if recorded:
        return "transcript" if 2 * len(texts) > recorded else None
    is_running = len(texts) > len(others) and len({item.label for item in texts}) < 2
    return "next" if is_running else None


def _for_table(roles: Roles, is_in_folder: bool) -> tuple[TargetKind, dict[str, Any]]:
    sheet, settings = roles.sheet, dict[str, Any]()
    free = [x for x, role in roles.by_column.items() if role not in ("split_column", "file")]
    if is_in_folder and not roles.one("file"):  # names without their suffix
        named = [x for x in free if all(listing.located(sheet[x].iloc[:3].tolist(), roles.folder))]
        settings |= {"file": named[0]} if named else {}
    if group := [x for x in roles.usual("group", free) if sheet[x].nunique() <= len(sheet) / 2]:
        settings["group"] = group[0]
    free = [x for x in free if x not in settings.values() and roles.kinds[x] != "empty"]
    times = [*(x for x in free if roles.kinds[x] == "date"), *roles.usual("time", free)]
    if times and not group and sheet[times[0]].duplicated().any():  # several series, perhaps
        words = (x for x in free if roles.kinds[x] == "category" and not roles.is_varied(x))
        group = [x for x in words if not sheet.cells.duplicated([times[0], x]).any()][:1]
        settings |= {"group": group[0]} if group else {}
    is_series = bool(times) and not sheet.cells.duplicated([times[0], *group[:1]]).any()
    free = [x for x in free if roles.kinds[x] != "date" and x not in group[:1]]
    free = [x for x in free if not (is_series and x == times[0])]
    if not free:
        return "class", settings
    varied = [x for x in free if roles.kinds[x] != "number" and sheet[x].nunique() > len(sheet) / 2]
    if (column := settings.get("file") or roles.one("file")) and varied:
        if listing.kind_of(sheet[column].iloc[0]) != "images":
            return "transcript", settings | {"target": (roles.usual("spelled", free) or varied)[:1]}
    elif len(free) == len(varied) == 2:
        return "text", settings | {"text": free[0], "target": free[1:]}
    named = roles.all_of("target")
    likely = [x for x in (free[0], free[-1]) if roles.has_classes(x) and not roles.is_varied(x)]
    amounts = [x for x in free if is_series and not roles.has_classes(x)]
    is_steady = (
        bool(group and likely) and sheet[likely[-1]].groupby(sheet[group[0]]).nunique().max() == 1
    )
    guesses = likely[-1:] if is_steady else amounts[::-1] if is_series else likely
    target = [*(x for x in named if x in free), *guesses, free[-1]][0]
    kind: TargetKind = "class" if roles.has_classes(target) else "numbers"
    settings["target"] = [target]
    is_of_files = "file" in settings or roles.one("file")
    if is_of_files and len(free) > 1 and all(labels.is_yes_or_no(sheet, x) for x in free):
        return "labels", settings | {"target": free}
    if kind == "class" and sheet[target].str.contains("[;|]").mean() > 0.1:
        return "labels", settings
    if is_series and (kind == "numbers" or group):
        return "future" if kind == "numbers" else kind, settings | {"time": times[0]}
    if _is_a_recording(roles):
        return kind, settings | {"layout": "recording_per_row"}
    features = {x: roles.kinds[x] for x in free if x != target and roles.kinds[x] in FEATURES}
    if len(features) > 1 and not is_of_files:
        settings["ignore"] = _suspects(roles, features, target, kind)
    return kind, settings


def _is_a_recording(roles: Roles) -> bool:
    """Many numbered columns, each close to the one before."""
    steps = roles.steps
    if len(steps) < _MANY_STEPS or any(roles.kinds[x] != "number" for x in steps):
        return False
    rows = layouts.row_steps(roles.sheet.take(slice(100)), steps)
    return bool(np.median([np.diff(x[:, 0]).var() < 0.3 * x.var() for x in rows if len(x) > 1]))


def _suspects(
    roles: Roles, features: dict[str, str], name: str, kind: TargetKind
) -> dict[str, str]:
    try:
        target, _ = labels.describe_target(roles.sheet, [name], kind)
        y = targets.read_targets(roles.sheet, target)[:, 0]
        found = suspects(roles.sheet, features, y, kind == "class")
    except Refusal:  # reading will say why
        return {}
    return found if len(found) < len(features) else {}
