"""What would keep a network from learning, though each of its layers fits."""

from lab.architecture import Analysis, Row
from lab.architecture.sight import sights
from lab.architecture.wiring import ends
from lab.data import DataCard
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.layers.base import INPUT
from lab.layers.core import Embedding, Output
from lab.layers.preprocessing import Normalization
from lab.layers.pretrained import Pretrained
from lab.weights import pretrained_in


def require_looked_up(analysis: Analysis, card: DataCard) -> None:
    """It comes before any misfit, which would be a mere symptom."""
    for name in analysis.sources if card.kind == "text" else ():
        for row in analysis.readers[name]:
            if not isinstance(row.applied, Embedding | Pretrained):
                raise Refusal(
                    f"{row.owner}: text comes as ids, whose sizes mean nothing. Start "
                    f"{'' if name == INPUT else 'the decoder '}with an Embedding."
                )


def require_trainable(analysis: Analysis) -> None:
    if not analysis.rows or not isinstance(analysis.rows[-1].layer, Output):
        raise Refusal(
            "the network has no head. End it with an Output layer, in place of any last dense "
            "layer and softmax."
        )
    for row in map(analysis.by_name.__getitem__, ends(analysis.layers)):
        if not isinstance(row.layer, Output):
            raise Refusal(f"{row.owner}: feeds nothing. Name it in a layer's inputs, or remove it.")
    decoder = set(sights(analysis) if analysis.sources[1:] else ())
    for row in analysis.rows:
        if isinstance(row.applied, Embedding) and row.layer.inputs[0] not in analysis.sources:
            raise Refusal(f"{row.owner}: needs the data's ids as they are. Feed it from the input.")
        if isinstance(row.applied, Normalization) and row.applied.adapts and decoder & {row.name}:
            raise Refusal(
                f"{row.owner}: cannot measure a decoder's values. Use LayerNormalization."
            )
        if getattr(row.applied, "activation", None) == "softmax":
            _require_useful_softmax(analysis, row)
    if not analysis.trainable_params:
        raise Refusal("every layer is frozen, so there is nothing to train.")


def require_suited(experiment: Experiment, analysis: Analysis, card: DataCard) -> None:
    """To this kind of data."""
    readers = analysis.readers[INPUT]
    takes_ids = any(isinstance(row.applied, Embedding) for row in readers)
    for layer in pretrained_in(experiment):
        if card.is_of_any_length:
            raise Refusal(f"{layer.name}: takes inputs of one size, and their length varies here.")
        if analysis.blocks[layer.name].inputs != (INPUT,):
            raise Refusal(f"{layer.name}: needs the data as it is. Feed it from the input.")
        if not card.are_images and (layer.borrowed is None or layer.borrowed.are_images):
            raise Refusal(f"{layer.name}: was trained on pictures, and this data has none.")
        data, lender = experiment.data, layer.borrowed
        if (
            data
            and lender
            and lender.data == data.subject
            and lender.split != data.split.model_dump_json()
        ):
            raise Refusal(
                f"{layer.name}: {lender.run} learned from this data under another split, so it has "
                "seen examples that are held out here. Use the same data.split."
            )
        if layer.waits >= experiment.training.epochs:
            raise Refusal(f"{layer.name}: fine_tune_after must be below training.epochs.")
    for name in experiment.training.augmentation.active:
        if takes_ids or not (card.are_images or name == "noise"):
            needs = "numbers" if name == "noise" else "pictures"
            raise Refusal(f"training.augmentation.{name} needs {needs}. Turn it off for this data.")


def _require_useful_softmax(analysis: Analysis, row: Row) -> None:
    if row.output_shape and row.output_shape[-1] == 1:
        raise Refusal(f"{row.owner}: a softmax over one unit always gives 1. Use sigmoid or relu.")
    for head in analysis.readers[row.name]:
        if isinstance(head.layer, Output):
            raise Refusal(
                f"{row.owner}: ends in a softmax, and {head.name} would apply another. Remove it, "
                "or use relu there."
            )
