"""Having a language model write."""

from typing import Any

from lab.errors import Refusal
from lab.jobs import inspector
from lab.portable import words
from lab.portable.decoding import Decoding
from lab.store import Run


def written(run: Run, prompt: str, **options: Any) -> str:
    """The prompt, and what a language model writes after it."""
    if (encoding := run.card.encoding)["target"]["kind"] != "next":
        raise Refusal(f"{run.id} is not a language model, so it cannot write on from a prompt.")
    ids, how = words.encode([prompt], encoding)[0], Decoding.given(encoding, **options)
    [rest] = inspector.outputs(run, ids, how=how)["prediction"]
    return words.joined([prompt, rest] if prompt else [rest], encoding)
