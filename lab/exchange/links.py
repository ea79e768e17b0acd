"""An architecture as the text of a link. It names no data, so opening one reads no file."""

import base64
import zlib
from urllib.parse import parse_qs

from lab.errors import Refusal
from lab.experiment import Experiment, parse_experiment
from lab.experiment.files import MAX_BYTES

PARAMETER = "net"
_CARRIED = {"name": True, "model": True, "training": {"batch_size", "optimizer"}}


def encode(experiment: Experiment) -> str:
    text = experiment.model_dump_json(include=_CARRIED, exclude_defaults=True)  # type: ignore[arg-type]
    return base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")


def decode(code: str) -> Experiment:
    try:
        stream = zlib.decompressobj()
        content = stream.decompress(base64.urlsafe_b64decode(code + "=="), MAX_BYTES + 1)
        is_whole = stream.eof or len(content) > MAX_BYTES
    except (ValueError, zlib.error):
        is_whole = False
    if not is_whole:
        raise Refusal("the link is damaged, or was cut short. Copy all of it again.")
    try:
        return parse_experiment(content, "linked.json").but(data=None, sweep=None)
    except Refusal as refusal:
        raise Refusal(f"the link's network: {refusal}") from None


def is_link(text: str) -> bool:
    return text.startswith(("http://", "https://"))


def open_link(url: str) -> Experiment:
    """The network is in the text itself. Nothing is fetched."""
    query = url.strip().partition("#")[0].partition("?")[2]
    if not (codes := parse_qs(query).get(PARAMETER)):
        raise Refusal(f"that is not a Calculator link: it has no ?{PARAMETER}=… part.")
    return decode(codes[0])
