"""Running text as examples: windows for a language model, or spans and pairs for word vectors."""

from pathlib import Path

import numpy as np

from lab.data import learning, tables
from lab.data.examples import Array, Examples, Progress, Request, compact
from lab.data.split import numbered, split_indices, split_times
from lab.errors import Refusal
from lab.experiment import Data
from lab.portable import corpus, listing, words
from lab.portable.batch import Encoding, quietly, stretch

_WINDOWS = {"characters": 100, "words": 32}
_CONTEXT, _WIDEST_CONTEXT = 5, corpus.SPAN // 2
_MANY_WORDS, _MANY_UNKNOWN = 20_000, 0.05


def read_corpus(request: Request, path: Path, progress: Progress) -> Examples:
    data, is_model = request.data, request.target_kind == "next"
    level = data.tokens or ("characters" if is_model else "words")
    encoding: Encoding = {
        "kind": "text",
        "target": {"kind": request.target_kind, "columns": []},
        "tokens": level,
        "cut": "every_character"
        if level == "characters"
        else "words"
        if is_model
        else "bare_words",
        "length": None,
        "text": listing.TEXT,
    }
    if corpus.is_table(path):
        with tables.opened(request, path, quietly) as roles:
            named = {role: roles.one(role) for role in ("text", "split_column")}
            encoding |= {"roles": roles.by_column} | {key: x for key, x in named.items() if x}
    elif not is_model and level == "characters":
        raise Refusal("word vectors are for words. Leave data.tokens out.")
    stream = corpus.stream(path, encoding, stretch(progress, 0, 80))
    is_glove = not is_model and data.method == "glove"
    if is_model:
        encoding["window"] = data.length or _WINDOWS[level]
        part = split_times(np.arange(len(stream.part), dtype=np.int32), stream.part, data.split)
    else:
        encoding |= _contexts(data)
        part = stream.part if is_glove else _at_random(stream.part, data, corpus.SPAN)
    counts = np.bincount(stream.codes[part == 0], minlength=len(stream.distinct))
    usual = (
        1 if level == "characters" else 5 if not is_model and counts.sum() > _MANY_WORDS else None
    )
    tally = dict(zip(stream.distinct, counts.tolist(), strict=True))
    encoding["vocabulary"] = learning.commonest(tally, data.vocabulary, data.min_count or usual)
    if len(encoding["vocabulary"]) < 2:
        raise Refusal(f"its training part has under two {level} that are common enough to learn.")
    ids, known = stream.ids(encoding), words.numbers(encoding)
    encoding["counts"] = np.bincount(ids[part == 0], minlength=len(known) + 2).tolist()
    encoding["start"] = known.get("\n") or known.get(".") or len(words.RESERVED)
    batch = corpus.examples(ids, part, encoding)
    assert batch.y is not None and batch.part is not None
    unknown = float((ids == 1).mean())
    return Examples(
        *(batch.x, batch.y, _at_random(batch.part, data) if is_glove else batch.part, [], []),
        are_images=False,
        encoding=encoding,
        is_split=True,
        splitting="in order" * is_model,
        names=compact(batch.names),
        notes=[f"{unknown:.0%} of its {level} are unknown, which flatters the perplexity."]
        * (is_model and unknown > _MANY_UNKNOWN),
    )


def _contexts(data: Data) -> Encoding:
    if (window := data.window or _CONTEXT) > _WIDEST_CONTEXT:
        raise Refusal(f"data.window can be {_WIDEST_CONTEXT} words at most; got {window:,}.")
    return {"window": window} | data.model_dump(include={"method", "negatives", "subsample"})


def _at_random(part: Array, data: Data, size: int = 1) -> Array:
    """Whole stretches of this size go together."""
    firsts = part[::size]
    drawn = numbered(split_indices(np.zeros(len(firsts), int), firsts, data.split), len(firsts))
    return np.where(
        (part == 0) & (firsts == 0).repeat(size)[: len(part)], drawn.repeat(size)[: len(part)], part
    )
