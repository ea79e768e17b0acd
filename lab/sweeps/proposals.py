"""Where to search a setting, and which settings of a network are worth searching."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lab.data import DataCard
from lab.errors import Refusal
from lab.experiment import Choice, Experiment, Range, setting_at, with_values
from lab.experiment.branches import ENABLED, TYPE, Key, searched_setting, searched_types, with_type
from lab.experiment.editing import space_of, with_space, without_lost_paths
from lab.experiment.parts import Dimensions
from lab.experiment.paths import Setting, settings_in
from lab.layers.core import Output
from lab.layers.regularization import Dropout
from lab.recipe import calculate
from lab.settings import choices, hints, takes

# Types that can stand in for each other. # is the 1D, 2D or 3D of the one in place.
_KIN = (
    ("SimpleRNN", "GRU", "LSTM"),
    ("Conv#", "SeparableConv#"),
    ("MaxPooling#", "AveragePooling#"),
    ("GlobalMaxPooling#", "GlobalAveragePooling#"),
    ("BatchNormalization", "LayerNormalization"),
    ("Dropout", "GaussianNoise"),
)
_OPTIMIZER, _OPTIMIZERS = "training.optimizer", ("Adam", "SGD", "RMSprop")
_MOST_WIDTHS, _MOST_DROPOUTS = 2, 2


def proposed_dimension(setting: Setting) -> Range | Choice | None:
    """Where to search a setting, if searching it makes sense."""
    key, known = Key.of(setting.path), hints(setting.field)
    if key.branches:
        return Choice(values=(True, False)) if key.name == ENABLED else _kin(setting)
    is_size = known.get("width") or setting.path == "training.batch_size"
    if is_size and isinstance(size := setting.value, int):
        return Choice(values=tuple(dict.fromkeys([max(1, size // 2), size, 2 * size])))
    if search := known.get("search"):
        return Choice(**search) if "values" in search else Range(**search)
    if setting.show == "common" and setting.path.startswith("model."):
        options = (False, True) if takes(setting.field, bool) else choices(setting.field)
        return Choice(values=options) if options else None
    return None


def _kin(setting: Setting) -> Choice | None:
    own, offered = setting.value, choices(setting.field)
    if setting.path.startswith("training."):
        usual = _OPTIMIZERS if setting.path.startswith(_OPTIMIZER) else offered
        return Choice(values=tuple(dict.fromkeys([own, *usual])))
    axes = "".join(re.findall(r"\dD$", own))
    groups = ([name.replace("#", axes) for name in group] for group in _KIN)
    kin = [name for group in groups if own in group for name in group if name in offered]
    return Choice(values=tuple(kin)) if len(kin) > 1 else None


def branch_settings(experiment: Experiment, owner: str) -> list[Setting]:
    """A part's type and, for a layer, whether it is there."""
    if isinstance(setting_at(experiment, owner).value, Output):
        return []
    keys = (Key(owner, None, name) for name in (TYPE, ENABLED))
    return [searched_setting(experiment, str(key)) for key in keys if key.branches]


def respaced(experiment: Experiment, space: dict[str, Any]) -> Experiment:
    """With this space, less the keys of branches that it no longer has.

    An optimiser that is new to it gets a learning rate of its own, as their scales differ.
    """
    changed, key = with_space(experiment, space), f"{_OPTIMIZER}.{TYPE}"
    space, own = space_of(changed), experiment.training.optimizer.type
    before = searched_types(experiment, _OPTIMIZER) if key in space_of(experiment) else []
    for type in searched_types(changed, _OPTIMIZER) if key in space else ():
        branch = with_type(experiment, _OPTIMIZER, type)
        for name in ("learning_rate", *["momentum"] * (type == "SGD")) * (type not in before):
            shared = f"{_OPTIMIZER}.{name}"
            given = space.pop(shared, None) if type == own else None
            if dimension := given or proposed_dimension(setting_at(branch, shared)):
                space.setdefault(f"{_OPTIMIZER}.{type}.{name}", dimension)
    if key not in space:
        space = {
            path.replace(f"{_OPTIMIZER}.{own}.", f"{_OPTIMIZER}."): x for path, x in space.items()
        }
    return without_lost_paths(with_space(experiment, space))


def suggested_space(experiment: Experiment, card: DataCard | None) -> Dimensions:
    """The few settings that usually matter most: the step, the capacity and its regulariser."""
    layers = experiment.model.layers
    paths = [f"{_OPTIMIZER}.learning_rate"]
    paths += [f"{_OPTIMIZER}.momentum"] * (experiment.training.optimizer.type == "SGD")
    widths = list(_free_widths(experiment, card))
    paths += widths[:1] + widths[1:][1 - _MOST_WIDTHS :]  # the first features, and the last
    dropouts = [layer for layer in layers if isinstance(layer, Dropout)]
    rates = ["model.dropout" if x.rate is None else f"model.layers.{x.name}.rate" for x in dropouts]
    paths += list(dict.fromkeys(rates))[-_MOST_DROPOUTS:] or ["model.kernel_regularizer.l2"]
    paths += ["training.batch_size"] * (len(paths) < 4)
    proposals = {path: proposed_dimension(setting_at(experiment, path)) for path in paths}
    return {path: dimension for path, dimension in proposals.items() if dimension}


def _free_widths(experiment: Experiment, card: DataCard | None) -> Iterator[str]:
    """Those that can change alone: not, say, a convolution's whose output is added to another's."""
    layers = [layer for layer in experiment.model.layers if not isinstance(layer, Output)]
    settings = (x for layer in layers for x in settings_in(layer, f"model.layers.{layer.name}"))
    widths = [x for x in settings if hints(x.field).get("width") and isinstance(x.value, int)]
    for setting in widths[:4] + widths[4:][-4:]:
        if isinstance(proposed := proposed_dimension(setting), Choice):
            with suppress(Refusal):
                for value in proposed.values:
                    calculate(with_values(experiment, {setting.path: value}), card).checked()
                yield setting.path
