"""Attribution: how often each method points at the patch that decides the class"""

from benchmarks import patches
from benchmarks.bench import header, row
from lab.experiment import validate
from lab.layers.backbones import BACKBONES
from lab.presets import load_experiment
from lab.store import Workspace
from lab.study import Subject


def measure(bench):
    corners, head = patches.write(source := bench.folder / "patches.npz", 600), ["Output"]
    networks = {
        "small-cnn": load_experiment("small-cnn").model.model_dump(exclude_defaults=True)["layers"]
    }
    for name in BACKBONES:
        networks[name] = [{"type": "Pretrained", "network": name}, "GlobalAveragePooling2D", *head]
    header("network", "validation accuracy", "Grad-CAM", "occlusion", "saliency", "plain saliency")
    for name, layers in networks.items():
        document = {"data": {"source": str(source)}, "model": {"layers": layers}}
        training = {"epochs": 20, "batch_size": 16, "objective": "val_loss"}
        run = bench.layerlab("train", bench.file(validate(document | {"training": training})))[0]
        subject = Subject.of(Workspace(bench.folder / "runs").find_run(run["id"]))
        rates = patches.hit_rates(subject, corners, 40).values()
        row(name, f"{run['best']['val_accuracy']:.2f}", *(f"{rate:.0%}" for rate in rates))
