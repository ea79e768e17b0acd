"""Where each part of a graph is drawn: in a column by its depth, and a lane by its branch."""

from typing import NamedTuple


class Place(NamedTuple):
    """A box, or the output of an earlier box that passes through this column."""

    name: str
    lane: int
    is_box: bool
    entries: tuple[int, ...]  # the lanes of the column before that lead here


def arrange(inputs: dict[str, tuple[str, ...]]) -> list[list[Place]]:
    """`inputs` is in an order in which each comes after its own. Lane 0 is the trunk."""
    depth: dict[str, int] = {}
    needed_until: dict[str, int] = {}
    for name, sources in inputs.items():
        depth[name] = max((depth[source] + 1 for source in sources), default=0)
        needed_until |= {x: max(needed_until.get(x, 0), depth[name]) for x in sources}
    # The path with the most still ahead of it takes the trunk, and the last box has the most.
    ahead = dict.fromkeys(inputs, 0) | {next(reversed(inputs)): len(inputs)}
    for name in reversed(inputs):
        ahead |= {x: max(ahead[x], ahead[name] + 1) for x in inputs[name]}
    boxes: list[list[str]] = [[] for _ in range(max(depth.values()) + 1)]
    for name in sorted(inputs, key=lambda name: -ahead[name]):
        boxes[depth[name]].append(name)

    columns: list[list[Place]] = []
    for column, names in enumerate(boxes):
        before = {place.name: place for place in (columns[-1] if columns else [])}
        passing = [place for name, place in before.items() if needed_until.get(name, 0) > column]
        wanted: list[tuple[str, bool, tuple[int, ...]]]
        wanted = [(x.name, False, (x.lane,)) for x in passing if not x.is_box]
        wanted += [(name, True, tuple(before[x].lane for x in inputs[name])) for name in names]
        wanted += [(x.name, False, (x.lane,)) for x in passing if x.is_box]
        # Each keeps its lane if it can. Only then do new branches take the free ones.
        taken: dict[int, Place] = {}
        displaced = []
        for name, is_box, entries in wanted:
            if (lane := min(entries, default=0)) in taken:
                displaced.append((name, is_box, entries))
            else:
                taken[lane] = Place(name, lane, is_box, entries)
        for name, is_box, entries in displaced:
            lane = next(lane for lane in range(len(taken) + 1) if lane not in taken)
            taken[lane] = Place(name, lane, is_box, entries)
        columns.append(list(taken.values()))
    return columns
