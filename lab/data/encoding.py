"""From a sheet's rows to examples: split first, then learn from the training rows, then encode."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lab import formatting
from lab.data import formats, learning
from lab.data.examples import PARTS, UNUSED, Array, Examples, Progress, Request, compact
from lab.data.roles import FEATURES
from lab.data.split import split_groups, split_times
from lab.data.suspects import suspects
from lab.errors import Refusal
from lab.experiment import Data
from lab.portable import cells, columns, inputs, layouts, listing, targets, words
from lab.portable.batch import SPELLED, Batch, Encoding, real_steps, stretch, with_width
from lab.portable.layouts import Rows
from lab.portable.sheets import Sheet

_DEFAULT_WINDOW, _TARGETS_CHECKED = 32, 10
_BORROWED = (
    "columns", "scaled", "tokens", "vocabulary", "audio", "rate", "relative", "length", "window",
)  # fmt: skip


class Encoder:
    def __init__(
        self, request: Request, rows: Rows, encoding: Encoding, progress: Progress
    ) -> None:
        self.request, self.encoding, self.progress = request, encoding, progress
        self.data: Data = request.data
        self.kind, self.sheet = encoding["kind"], rows.sheet
        self.is_spelled = request.target_kind in SPELLED
        self.y = targets.read_targets(rows.sheet, encoding["target"])
        self.rows = rows._replace(y=self.y, progress=stretch(progress, 30, 100))
        self.given_part = listing.parts_of(rows.sheet, encoding)
        self.notes: list[str] = []

    def examples(self, notes: list[str]) -> Examples:
        # Pictures and arrays teach the encoding nothing, so one reading serves any split.
        is_split = self.kind not in ("images", "arrays") or self.is_spelled
        is_split |= bool({"time", "series"} & {*self.encoding})
        part, splitting = self._split() if is_split else (self.given_part, "")
        if not (part == 0).any():
            raise Refusal("nothing is left to train on. It needs more examples with a target.")
        encoding = self.encoding | self._learn(np.flatnonzero(part == 0))
        encoding |= self._borrowed(encoding)
        if self.is_spelled:
            batch = self._spelled(encoding, np.flatnonzero(part == 0))
        else:
            batch = layouts.lay_out(self.rows, encoding)
        batch = inputs.with_known_targets(batch, self.request.target_kind)
        assert batch.y is not None and batch.rows is not None
        first, last = part[batch.rows[:, 0]], part[batch.rows[:, 1]]
        if self.kind == "recordings" and (first != last).any():
            name = batch.names[(first != last).argmax()]
            raise Refusal(f'recording "{name}" lies in two parts, or in two groups.')
        for number in (1, 2) if self.kind == "windows" else ():
            if (count := (part == number).sum()) and not (
                (first == number) & (last == number)
            ).any():
                raise Refusal(
                    f"no window fits into its {count:,} {PARTS[number]} rows. Use a shorter "
                    f"{'horizon' if 'horizon' in encoding else 'window'}, or a larger share."
                )
        if (
            self.kind in ("recordings", "recording_per_row", "audio")
            or batch.x.ndim * self.is_spelled > 2
        ):
            encoding["is_padded"] = True
        y, classes = batch.y, encoding["target"].pop("classes")
        del encoding["target"]["labels"]
        if y.ndim == 1:  # a class may have lost all its examples
            present, y = np.unique(y, return_inverse=True)
            y, classes = y.astype(np.int32), [classes[index] for index in present]
        names = self.sheet.cells.index.to_numpy()[batch.rows[:, 0]]
        has_own_names = self.kind != "text" or not encoding.get("from_table")
        return Examples(
            *(batch.x, y, np.where(first == last, last, UNUSED).astype(np.int8), classes, classes),
            are_images=self.kind == "images",
            skipped=batch.skipped,
            encoding=encoding,
            is_split=is_split,
            splitting=splitting,
            held_out=self._held_out(part, splitting),
            names=compact(batch.names if has_own_names else names),
            notes=[*self.notes, *notes, *batch.notes],
        )

    def _spelled(self, encoding: Encoding, train: Array) -> Batch:
        """Cutting an input would falsify its target, so one that is too long is skipped."""
        target, most = encoding["target"], self.data.length
        texts = self.sheet[target["columns"][0]].iloc[train]
        if self.kind == "recordings":
            texts = texts.groupby(self.rows.series[train]).max()
        target |= learning.learn_spelling(texts.tolist(), self.data, target["kind"])
        encoding["length"] = None
        rows = self.rows._replace(y=targets.read_targets(self.sheet, target))
        batch = layouts.lay_out(rows, encoding | {"length": most and most + 1})
        if most:
            places = np.flatnonzero(real_steps(batch.x) > most).tolist()
            batch = batch.without(dict.fromkeys(places, f"it has over {most:,} steps"))
        notes = [note for note in batch.notes if "lose their end" not in note]
        return replace(batch, x=with_width(batch.x, real_steps(batch.x).max()), notes=notes)

    def _borrowed(self, own: Encoding) -> Encoding:
        """What an earlier run learned, whose layers this one starts with."""
        theirs = self.request.borrowed
        if not theirs or theirs["kind"] != self.kind or self.is_spelled:
            return {}
        needed = [self.sheet[column["name"]].name for column in theirs.get("columns", ())]
        offered = [column["name"] for column in own.get("columns", ())]
        forecast = own["target"]["columns"] if "horizon" in own else []
        faults = [f"{name} is not an input here" for name in needed if name not in offered]
        faults += ["it forecast other columns"] * (forecast != needed[: len(forecast)])
        if faults:
            raise Refusal(f"the earlier run read {formatting.listing(needed, 8)}, but {faults[0]}.")
        if unused := [name for name in offered if name not in needed]:
            self.notes.append(
                f"Not used, as the earlier run did not: {formatting.listing(unused)}."
            )
        return {key: theirs[key] for key in _BORROWED if key in theirs}

    def _held_out(self, part: Array, splitting: str) -> Encoding:
        """What extra data must keep clear of: these groups, from this time on."""
        groups, is_held = inputs.group_keys(self.sheet, self.encoding), part > 0
        found: Encoding = {} if groups is None else {"groups": sorted(set(groups[is_held]))}
        if splitting == "by time" and "time" in self.encoding and is_held.any():
            found["from"] = float(cells.times(self.sheet, self.encoding["time"])[is_held].min())
        return found

    def _groups(self) -> Array:
        keys = inputs.group_keys(self.sheet, self.encoding)
        return np.arange(len(self.sheet)) if keys is None else pd.factorize(keys, sort=True)[0]

    def _split(self) -> tuple[Array, str]:
        """Each row's part, and how it was chosen."""
        encoding, given, groups = self.encoding, self.given_part, self._groups()
        is_grouped = "series" in encoding
        is_timed = self.kind == "windows" or "time" in encoding
        if self.request.target_kind == "future" or (is_timed and not is_grouped):
            if "time" in encoding:
                times = cells.times(self.sheet, encoding["time"])
            else:
                times = pd.Series(groups * 0).groupby(self.rows.series).rank("first", pct=True)
            return split_times(np.asarray(times), given, self.data.split), "by time"
        y = self.y
        if self.kind == "recordings":
            y = pd.DataFrame(y).groupby(self.rows.series).transform("first").to_numpy()
        used = targets.is_known(y, self.request.target_kind) | (self.kind == "windows")
        strata = np.nan_to_num(y[used, 0]) * (self.request.target_kind == "class")
        part = np.full(len(y), UNUSED, np.int8)
        if used.any():
            part[used] = split_groups(
                strata.astype(int), given[used], groups[used], self.data.split
            )
        if is_grouped and (pd.Series(given).groupby(groups).nunique() > 1).any():
            self.notes.append("The data's own split puts one group into two parts.")
        return part, "by group" if is_grouped else ""

    def _learn(self, train: Array) -> Encoding:
        data, encoding, sheet = self.data, self.encoding, self.sheet.take(train)
        if self.kind in formats.OF_KIND:
            rows = self.rows._replace(sheet=sheet) if self.kind == "audio" else self.rows
            assert rows.folder
            names, progress = layouts.file_names(rows, encoding), stretch(self.progress, 0, 30)
            is_steps = self.is_spelled and self.kind == "arrays"
            survey = formats.of_steps if is_steps else formats.OF_KIND[self.kind]
            learned = survey(rows.folder, names, data, progress)
            lengths = learned.pop("lengths", None)
            return learned | (self._length(np.array(lengths)) if lengths else {})
        if self.kind == "text":
            texts = sheet[encoding["text"]].tolist()
            level = data.tokens or (learning.level_for(texts) if self.is_spelled else "words")
            learned = {"tokens": level}
            if self.is_spelled and level == "characters" and all(x == x.lower() for x in texts):
                learned["cut"] = "small_characters"  # so that a capital is not unknown
            vocabulary, lengths = learning.learn_vocabulary(texts, words.cut_of(learned), data)
            return learned | {"vocabulary": vocabulary, **self._length(lengths)}
        if self.kind == "recording_per_row":
            if not encoding["steps"]:
                raise Refusal("it has no columns of numbers to be a recording's steps.")
            return {"length": data.length or len(encoding["steps"])}
        learned = self._learn_columns(sheet, train)
        if self.kind == "recordings":
            learned |= self._length(np.unique(self.rows.series[train], return_counts=True)[1])
        if self.kind == "windows":
            learned |= self._learn_windows(sheet, self.rows.series[train], learned)
        return learned

    def _length(self, lengths: Array) -> Encoding:
        return {"length": self.data.length or learning.usual_length(lengths)}

    def _learn_columns(self, sheet: Sheet, train: Array) -> Encoding:
        target = self.encoding["target"]
        features = {x: role for x, role in self.encoding["roles"].items() if role in FEATURES}
        found: dict[str, str] = {}
        for y in self.y[train].T[
            : 0 if target["kind"] in ("future", *SPELLED) else _TARGETS_CHECKED
        ]:
            found |= suspects(sheet, features, y, target["kind"] != "numbers")
        self.notes += [f"{name} {fault}. Put it in data.ignore." for name, fault in found.items()]
        if target["kind"] == "future":  # their own past comes first
            features = dict.fromkeys(target["columns"], "number") | features
        learned = []
        for done, (name, kind) in enumerate(features.items()):
            learned.append(learning.learn_column(sheet, name, kind))
            learned[-1] |= {"gaps": False} if name in target["columns"] else {}
            self.progress(done + 1, 2 * len(features))
        scaled = [each for column in learned for each in columns.channels(column).values()]
        if not scaled:
            raise Refusal(
                "no column is left as an input. To read one as text, name it in data.text."
            )
        return {"columns": learned, "scaled": scaled}

    def _learn_windows(self, sheet: Sheet, series: Array, learned: Encoding) -> Encoding:
        data, values = self.data, columns.encode(sheet, learned["columns"], series)[0]
        is_forecast = self.request.target_kind == "future"
        wanted = data.relative if is_forecast else bool(data.relative)
        relative = [
            is_scaled and (learning.drifts(channel, series) if wanted is None else wanted)
            for channel, is_scaled in zip(values.T, learned["scaled"], strict=True)
        ]
        if time := self.encoding.get("time"):
            gaps = np.diff(cells.times(self.sheet, time))[np.diff(self.rows.series) == 0]
            if len(gaps) and (count := (gaps > 1.5 * np.median(gaps)).sum()):
                self.notes.append(f"{time} jumps {count:,} times. Rows count as evenly spaced.")
        window = data.window or max(1, min(_DEFAULT_WINDOW, int(np.bincount(series).max()) // 4))
        horizon = {"horizon": data.horizon} if is_forecast else {}
        return {"window": window, "stride": data.stride, "relative": relative, **horizon}
