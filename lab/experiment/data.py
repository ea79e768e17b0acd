"""Where an experiment's data comes from, and how it is read and split."""

from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, PositiveInt, model_validator

from lab.errors import Refusal
from lab.experiment.training import MAX_SEED
from lab.settings import Settings, about

MAX_FOLDS = 20
ONE_COLUMN = ("text", "file", "time", "group", "recording", "split_column")
_MAX_STEPS = 10**7


class Split(Settings):
    validation: Annotated[
        float, about("The share that picks the best epoch and the best trial.", ge=0, lt=1)
    ] = 0.15
    test: Annotated[float, about("The share kept for the final score.", ge=0, lt=1)] = 0.15
    seed: Annotated[int, about("Decides which examples go where.", ge=0, le=MAX_SEED)] = 0
    folds: Annotated[
        int | None,
        about("Deal all but the test part into this many folds.", ge=2, le=MAX_FOLDS, show="never"),
    ] = None
    fold: Annotated[int, about("The fold that validates, from 1.", ge=1, show="never")] = 1

    @model_validator(mode="after")
    def _leaves_training_data(self) -> Self:
        if self.fold > (self.folds or 1):
            raise Refusal(f"fold ({self.fold}) must be at most folds ({self.folds or 'not set'}).")
        if self.validation + self.test >= 1:
            raise Refusal(
                f"validation ({self.validation}) and test ({self.test}) leave nothing to train "
                "on. Together they must stay under 1."
            )
        return self


def _square(given: Any) -> Any:
    sizes = [given] if isinstance(given, int) else given
    return [*sizes] * 2 if isinstance(sizes, list) and len(sizes) == 1 else sizes


def _listed(given: Any) -> Any:
    return () if given is None else given if isinstance(given, list | tuple) else [given]


def _column(help: str) -> Any:
    return about(help, min_length=1, show="never")


Level = Literal["words", "characters"]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Data(Settings):
    source: Annotated[
        str, about("A bundled name, or a path relative to the file.", min_length=1, show="never")
    ]
    extra: Annotated[
        str | None,
        about("Another source, which joins training only.", min_length=1, show="never"),
    ] = None
    image_size: Annotated[
        tuple[PositiveInt, PositiveInt] | None,
        BeforeValidator(_square),
        about("Height and width. Left out: the commonest size, shrunk to 128 at most."),
    ] = None
    standardize: Annotated[
        bool, about("Give each input channel mean 0 and deviation 1, by the training split.")
    ] = True
    split: Annotated[Split, about("Parts that the data brings are kept as they are.")] = Split()

    target: Annotated[Names, about("The column to predict, or several.", show="never")] = ()
    ignore: Annotated[Names, about("Columns that the network must not see.", show="never")] = ()
    categories: Annotated[
        Names, about("Columns to read as categories, whatever they look like.", show="never")
    ] = ()
    text: Annotated[str | None, _column("The column of text, which is then the only input.")] = None
    file: Annotated[str | None, _column("The column that names each example's file.")] = None
    time: Annotated[str | None, _column("The column that orders the rows.")] = None
    group: Annotated[
        str | None, _column("The column that names a recording, a series or a subject.")
    ] = None
    recording: Annotated[
        str | None, _column("The column that names a recording, if a group has several.")
    ] = None
    split_column: Annotated[
        str | None, _column("The column that says train, validation or test.")
    ] = None
    layout: Annotated[
        Literal["rows", "recordings", "recording_per_row"] | None,
        about("What one example is. Left out: recordings, given a group and a time.", show="never"),
    ] = None
    missing: Annotated[Names, about("More words that mean a gap.", show="never")] = ()
    decimal: Annotated[
        Literal[".", ","] | None, about("The decimal mark, if the cells leave it in doubt.")
    ] = None
    day_first: Annotated[
        bool | None, about("Whether 01/02 is 1 February, if the cells leave it in doubt.")
    ] = None

    window: Annotated[
        int | None,
        about(
            "Rows in a series's window; or the words to each side that are a word's context.",
            ge=1,
            le=_MAX_STEPS,
        ),
    ] = None
    horizon: Annotated[int, about("How many steps ahead to forecast.", ge=1, le=10_000)] = 1
    stride: Annotated[int, about("Rows from one window to the next.", ge=1, le=_MAX_STEPS)] = 1
    relative: Annotated[
        bool | None,
        about("Read and forecast changes, not levels. Left out: for each column that drifts."),
    ] = None
    length: Annotated[
        int | None,
        about(
            "Steps to pad or cut to. Left out: the longest, but for outliers.", ge=1, le=_MAX_STEPS
        ),
    ] = None
    tokens: Annotated[
        Level | None, about("What a text is cut into. Left out: what suits the task and the text.")
    ] = None
    target_tokens: Annotated[
        Level | None, about("What a target text is cut into. Words are what spaces separate.")
    ] = None
    vocabulary: Annotated[
        int, about("The most tokens to know. Any other is unknown.", ge=1, le=10**7)
    ] = 20_000
    min_count: Annotated[
        int | None,
        about("Rarer tokens are unknown. Left out: 2 among many, and 5 for word vectors.", ge=1),
    ] = None
    method: Annotated[
        Literal["skip_gram", "cbow", "glove"],
        about("Word vectors predict the context, the word, or how often two words meet."),
    ] = "skip_gram"
    negatives: Annotated[int, about("Noise words to tell each real pair from.", ge=1, le=1000)] = 5
    subsample: Annotated[
        float, about("Words commoner than this share are often skipped. 0 skips none.", ge=0, le=1)
    ] = 1e-3
    audio: Annotated[
        Literal["log_mel", "waveform"], about("40 energies every 10 ms, or the samples themselves.")
    ] = "log_mel"
    sample_rate: Annotated[
        int | None, about("In hertz. Left out: the commonest, at most 16,000.", ge=1000, le=192_000)
    ] = None

    @property
    def name(self) -> str:
        return PurePath(self.source).name

    @property
    def subject(self) -> str:
        """What is predicted, from which data."""
        return " ".join((self.source, *self.target))

    @property
    def style(self) -> dict[str, Any]:
        return {"decimal": self.decimal, "day_first": self.day_first, "missing": [*self.missing]}
