"""All that a network needs to know of its data. It is stored with the run."""

from pydantic import BaseModel

from lab.portable.batch import PADDING, Encoding, is_of_any_length


class DataCard(BaseModel, frozen=True):
    input_shape: tuple[int, ...]
    dtype: str
    are_images: bool
    labels: tuple[str, ...]
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]  # in the training split
    mean: tuple[float, ...] | None  # per channel, if inputs are standardised
    variance: tuple[float, ...] | None
    digest: str
    tokens: int = 0  # if the inputs are rows of ids: the largest, plus one
    learned: Encoding = {}  # how raw data becomes inputs, where its shape does not say it all
    # Per output: the mean and deviation of a number to predict; the share of yes for a label.
    target_mean: tuple[float, ...] = ()
    target_scale: tuple[float, ...] = ()
    target_steps: int = 0  # of a target that is spelled out

    @property
    def encoding(self) -> Encoding:
        """Enough to read new data as this was read, and to name the outputs."""
        target = {"kind": "class", **self.learned.get("target", {})}
        return {
            "kind": "images" if self.are_images else "arrays",
            **self.learned,
            "shape": list(self.input_shape),
            "dtype": self.dtype,
            "target": target | {"classes": list(self.classes), "labels": list(self.labels)},
        }

    @property
    def kind(self) -> str:
        return str(self.encoding["kind"])

    @property
    def is_of_any_length(self) -> bool:
        """If so, the first size of `input_shape` is only that of its longest example."""
        return is_of_any_length(self.encoding)

    @property
    def padding(self) -> float | None:
        """What fills the steps after a short sequence of numbers."""
        return PADDING if self.learned.get("is_padded") else None
