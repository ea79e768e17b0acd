"""What each column of a table is for: as the settings say, or else as its name and cells show."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lab import formatting
from lab.data.examples import TargetKind
from lab.errors import Refusal
from lab.experiment import Data
from lab.experiment.data import ONE_COLUMN
from lab.portable import cells, corpus, listing
from lab.portable.batch import OF_A_CORPUS, PART_NAMES, SPELLED
from lab.portable.files import Folder
from lab.portable.sheets import Sheet, simplified

FEATURES = ("number", "category", "date")
_FEW_CLASSES = 20
_PROSE = 50  # characters; a column of names has fewer
_ORDERING = ("time", "group", "recording", "split_column")  # never inputs, so ignoring one is moot
_USUAL_NAMES = {
    "target": "labels?|target|y",
    "spelled": "labels?|target|y|output|transcript(ion)?|translation",
    "split_column": "split|set|subset|part|partition|usage",
    "time": "time|timestamp|date|datetime|step|timestep|t|year|month|day|week|frame|ds",
    "group": "(recording|sequence|series|subject|patient|speaker|session)(id)?|uniqueid",
}


@dataclass(frozen=True)
class Roles:
    sheet: Sheet
    folder: Folder
    data: Data
    target_kind: TargetKind

    @cached_property
    def kinds(self) -> dict[str, str]:
        """What each column's cells look like."""
        return {name: cells.kind_of(self.sheet, name) for name in self.sheet.columns}

    @cached_property
    def given(self) -> dict[str, str]:
        roles: dict[str, str] = {}
        for setting in ("target", *ONE_COLUMN, "ignore", "categories"):
            value = getattr(self.data, setting)
            for name in (value,) if isinstance(value, str) else value or ():
                try:
                    column = self.sheet.named(name)
                except Refusal as refusal:
                    raise Refusal(f"data.{setting}: {refusal}") from None
                is_harmless = setting == "categories" or roles.get(column) in _ORDERING
                if column in roles and not (is_harmless and setting in ("ignore", "categories")):
                    raise Refusal(f'"{column}" is both data.{roles[column]} and data.{setting}.')
                roles.setdefault(column, "category" if setting == "categories" else setting)
        return roles

    def usual(self, role: str, among: list[str]) -> list[str]:
        return [name for name in among if re.fullmatch(_USUAL_NAMES[role], simplified(name))]

    @cached_property
    def by_column(self) -> dict[str, str]:
        """A table that leaves its target in doubt has none."""
        roles, sheet = dict(self.given), self.sheet

        def free(*kinds: str) -> list[str]:
            return [x for x, kind in self.kinds.items() if x not in roles and kind in kinds]

        def settle(role: str, candidates: list[str]) -> None:
            if candidates and role not in roles.values():
                roles[candidates[0]] = role

        words = {"", *PART_NAMES}
        splits = self.usual("split_column", free("category"))
        settle("split_column", [x for x in splits if sheet[x].str.lower().isin(words).all()])
        if self.target_kind in OF_A_CORPUS:
            roles = {x: role for x, role in roles.items() if role in ("text", "split_column")}
            settle("text", [corpus.wordiest(sheet)])
            return {name: roles.get(name, "ignore") for name in sheet.columns}
        if "text" not in roles.values() and self.target_kind != "text":
            settle("file", [x for x in free("category", "text") if self.names_files(x)])
        is_ordered = self.target_kind == "future" or self.data.window or self.data.layout
        if (is_ordered or self.data.group) and self.data.layout not in (
            "rows",
            "recording_per_row",
        ):
            named = self.usual("time", free("date", "number"))
            steps = [x for x in named if re.search("step|^t$|frame", simplified(x))]
            settle("time", [*free("date"), *named] if is_ordered else steps)
        is_recorded = self.target_kind == "transcript" and "file" not in roles.values()
        if (self.data.layout == "recordings" or is_recorded) and "recording" not in roles.values():
            settle("group", self.usual("group", free("number", "category")))
        if is_recorded:
            settle("time", self.usual("time", free("date", "number")))
        if self.target_kind in SPELLED:
            anything = ("text", *FEATURES)
            worded = free("text", "category") if is_recorded else free(*anything)
            is_plain = len(worded) == 1 + (
                self.target_kind == "text" and "text" not in roles.values()
            )
            settle("target", self.usual("spelled", free(*anything)) or worded[-1:] * is_plain)
            if self.target_kind == "text" and len(free(*anything)) == 1:
                settle("text", free(*anything))
        others = free("number", "category")
        is_sole = len(others) == 1 and (len(sheet.columns) > 1 or self.target_kind == "future")
        settle("target", others if is_sole else self.usual("target", [*others, *free("text")]))
        if "file" not in roles.values() and not is_recorded:
            texts = free("text") or [x for x in free("category") if self.is_varied(x)]
            prose = [x for x in free("text") if sheet[x].iloc[:1000].str.len().mean() > _PROSE]
            settle("text", texts if texts == free("text", *FEATURES) else prose)

        has_one_input = {"text", "file"} & set(roles.values())
        for name, kind in self.kinds.items():
            is_feature = kind in FEATURES and not has_one_input
            if self.data.layout == "recording_per_row":
                is_feature = kind in ("number", "empty") and name in self.steps
                kind = "number"
            roles.setdefault(name, kind if is_feature else "ignore")
        return {name: roles[name] for name in sheet.columns}

    def all_of(self, *roles: str) -> list[str]:
        if roles == ("target",) and self.data.target:  # in the order given
            return list(dict.fromkeys(map(self.sheet.named, self.data.target)))
        return [name for name, role in self.by_column.items() if role in roles]

    def one(self, role: str) -> str | None:
        return next(iter(self.all_of(role)), None)

    @cached_property
    def steps(self) -> list[str]:
        """The most columns that differ only in a number, as s0, s1 and s2 do. Failing that, all."""
        families: dict[str, list[str]] = {}
        for name in self.sheet.columns:
            families.setdefault(re.sub(r"[\d.]+", "#", name), []).append(name)
        largest = max(families.values(), key=len)
        if len(largest) < 3:
            return self.sheet.columns
        return sorted(largest, key=lambda name: [int(x) for x in re.findall(r"\d+", name)])

    def is_varied(self, name: str) -> bool:
        return bool(self.sheet[name].iloc[:5000].nunique() > 0.9 * min(len(self.sheet), 5000))

    def has_classes(self, name: str) -> bool:
        column = self.sheet[name]
        is_few = column.nunique() <= min(_FEW_CLASSES, len(column) / 2)
        return self.kinds[name] != "number" or is_few

    def names_files(self, name: str) -> bool:
        first = self.sheet[name].iloc[:20].tolist()
        found = [listing.kind_of(each) not in (None, "text") for each in first]
        return bool(np.mean(found) > 0.5)

    @property
    def layout(self) -> str:
        """The encoding's kind, unless the examples are files."""
        data, series = self.data, self.one("recording") or self.one("group")
        if self.target_kind == "text":
            if not self.one("text"):
                raise Refusal("data.text must name the column of the texts to read.")
            return "text"
        if self.target_kind == "transcript" and data.layout != "recording_per_row":
            if not series:
                raise Refusal(
                    "it needs a column that names sound or .npy files; or data.group, to name the "
                    "recording that each row is a frame of."
                )
            return "recordings"
        if self.target_kind == "future" or data.window:
            return "windows"
        if self.one("text"):
            return "text"
        if data.layout == "recordings" and not series:
            raise Refusal("recordings need data.group: the column that names each one.")
        if data.layout:
            return "table" if data.layout == "rows" else data.layout
        if self.one("recording"):
            return "recordings"
        if series and self.one("time"):
            target = self.sheet[self.require_target()[0]]
            if (target.mask(target == "").groupby(self.sheet[series]).nunique() <= 1).mean() > 0.5:
                return "recordings"
        return "table"

    def require_target(self) -> list[str]:
        targets = self.all_of("target")
        if not targets:
            columns = formatting.listing(self.sheet.columns, 30)
            raise Refusal(f"data.target must name the column to predict. There are: {columns}.")
        if empty := [name for name in targets if (self.sheet[name] == "").all()]:
            raise Refusal(f"the target, {empty[0]}, is empty in every row.")
        if self.target_kind == "class" and len(targets) > 1:
            raise Refusal("classify takes one target. For several yes-or-no ones, use multilabel.")
        if self.target_kind in SPELLED and len(targets) > 1:
            raise Refusal("data.target must name one column of texts.")
        return targets
