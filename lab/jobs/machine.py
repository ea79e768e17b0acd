"""What this machine offers, as `layerlab doctor` and the pages show it."""

import platform
import shutil
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import psutil

from lab import formatting
from lab.jobs.devices import Devices, find_devices
from lab.plan import chosen_backend, core_count
from lab.store import Workspace


@dataclass(frozen=True)
class Machine:
    backend: str
    versions: dict[str, str]
    cores: int
    memory: int
    workspace: str
    disk_free: int
    devices: Devices

    @classmethod
    def survey(cls, workspace: Workspace) -> "Machine":
        backend, root = chosen_backend(), workspace.root
        packages = {name: version(name) for name in ("keras", backend)}
        nearest = next(folder for folder in (root, *root.parents) if folder.exists())
        return cls(
            backend,
            {"python": platform.python_version(), **packages},
            core_count(),
            psutil.virtual_memory().total,
            str(root),
            shutil.disk_usage(nearest).free,
            find_devices(backend),
        )

    @property
    def readings(self) -> dict[str, str]:
        gpus = {
            f"gpu:{number}": gpu.name + f", {formatting.memory(gpu.memory)}" * bool(gpu.memory)
            for number, gpu in enumerate(self.devices.gpus)
        }
        cores = f"{self.cores} core{'s' * (self.cores > 1)}"
        return {
            **(gpus or {"GPU": f"None found, so runs use the CPU. {self.devices.why_none}"}),
            "CPU": f"{cores}, {formatting.memory(self.memory)} of memory",
            "Software": ", ".join(f"{name} {number}" for name, number in self.versions.items()),
            "Workspace": f"{self.workspace}, {formatting.memory(self.disk_free)} free",
        }

    def to_json(self) -> dict[str, Any]:
        facts = {key: value for key, value in vars(self).items() if key != "devices"}
        gpus = [gpu._asdict() for gpu in self.devices.gpus]
        return facts | {"gpus": gpus, "why_no_gpu": self.devices.why_none}
