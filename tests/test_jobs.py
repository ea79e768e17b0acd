"""Sharing a machine, and the life of a background process."""

import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from lab.errors import Refusal
from lab.jobs import devices
from lab.jobs.devices import Devices, Gpu
from lab.jobs.pool import Pool
from lab.jobs.processes import has_gpu_driver
from lab.jobs.queue import recipe_in
from lab.jobs.service import Service
from lab.jobs.worker import Seat
from lab.plan import choose_plan
from lab.presets import load_experiment

GB = 10**9


A, B = Gpu("3", "A", 16 * GB), Gpu("5", "B", 16 * GB)


def pool(*seats, cores=4, each=0):
    workers = [SimpleNamespace(seat=seat, job=SimpleNamespace(memory=each)) for seat in seats]
    return Pool(workers, cores, Devices([A, B]), memory=16 * GB)


def test_jobs_share_the_cores():
    assert pool(Seat(3, None)).free_seat(1, 0, []) == Seat(1, None)
    assert pool(Seat(3, None)).free_seat(2, 0, []) is None
    assert pool().free_seat(8, 0, []) == Seat(8, None)  # resumed from a larger machine


def test_runs_spread_over_the_gpus_and_small_ones_share():
    assert pool(Seat(2, A)).free_seat(4, 0, [A, B]) == Seat(2, B)
    assert pool(Seat(2, A), Seat(2, B), Seat(2, A)).free_seat(4, 0, [A, B]) == Seat(2, B)
    assert pool(Seat(2, A)).free_seat(1, GB, [A]) == Seat(2, A)
    assert pool(*[Seat(2, A)] * 4, cores=8).free_seat(1, 0, [A]) is None


def test_a_large_run_has_a_gpu_to_itself():
    assert pool(Seat(2, A)).free_seat(1, 3 * GB, [A]) is None
    assert pool(Seat(2, A), each=3 * GB).free_seat(1, 0, [A]) is None
    unknown = Gpu("MIG-1")
    assert pool(Seat(2, unknown)).free_seat(1, 0, [unknown]) is None


def test_large_jobs_run_one_at_a_time():
    assert pool().free_seat(1, 9 * GB, [])
    assert pool(Seat(1, None), each=5 * GB).free_seat(1, 5 * GB, []) is None


def test_a_run_chooses_its_device():
    two = Devices([A, B])
    assert [two.allowed_by(x) for x in ("auto", "gpu", "gpu:1", "cpu")] == [[A, B], [A, B], [B], []]
    with pytest.raises(Refusal, match="the last is gpu:1"):
        two.allowed_by("gpu:2")
    with pytest.raises(Refusal, match=r"no GPU was found\. No driver"):
        Devices([], "No driver").allowed_by("gpu")


LISTING = "echo '0, GPU-aa, 8192, Card, first'; echo '1, GPU-bb, [N/A], Second'"


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Puts a stand-in for nvidia-smi on the PATH."""
    if sys.platform != "linux":
        pytest.skip("fakes a driver with a shell script")

    def install(script):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
        return f"{tmp_path}:{os.environ['PATH']}"

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return install


@pytest.mark.parametrize(
    ("script", "visible", "count", "expected"),
    [
        (LISTING, None, 2, [Gpu("0", "Card, first", 2**33), Gpu("1", "Second", 0)]),
        (LISTING, "GPU-b,0", 2, [Gpu("GPU-b", "Second", 0), Gpu("0", "Card, first", 2**33)]),
        (LISTING, None, 0, "lists Card, first, Second, but jax cannot use it"),
        (LISTING, "", 2, "hides every GPU"),
        ("echo Driver/library version mismatch; exit 18", None, 2, "says: Driver/library"),
    ],
)
def test_gpus_are_named_or_their_absence_explained(
    driver, monkeypatch, script, visible, count, expected
):
    monkeypatch.setenv("PATH", driver(script))
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(devices, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    monkeypatch.setattr(devices, "_count", lambda _: count)
    found = devices.find_devices("jax")
    assert found.gpus == expected if found.gpus else expected in found.why_none


@pytest.mark.parametrize(
    ("preset", "backend", "gpu", "expected"),
    [
        ("mlp", "tensorflow", False, "tensorflow on CPU, 1 thread, XLA"),
        ("small-cnn", "tensorflow", False, "tensorflow on CPU, 5 threads"),
        ("small-cnn", "tensorflow", True, "tensorflow on GPU, XLA"),
        ("row-lstm", "tensorflow", True, "tensorflow on GPU"),
        ("row-lstm", "jax", True, "jax on GPU, XLA"),
    ],
)
def test_the_plan_follows_the_model_and_the_device(workspace, preset, backend, gpu, expected):
    recipe = recipe_in(workspace, load_experiment(preset))
    assert str(choose_plan(recipe, backend, gpu, cores=16)) == expected


def test_an_idle_service_leaves_unless_work_waits(workspace):
    service = Service(workspace, "dispatcher", "tensorflow")
    workspace.private_folder()
    service.file("log").touch()
    service.file("pid").write_text(str(os.getpid()))
    assert not service.should_exit(0, has_work=lambda: False)
    os.utime(service.file("pid"), (0, 0))
    assert not service.should_exit(time.time(), has_work=lambda: False)
    assert not service.should_exit(0, has_work=lambda: True)
    assert service.should_exit(0, has_work=lambda: False)
    assert not service.file("pid").exists()


def test_a_service_starts_once_and_ends_with_its_workspace(workspace):
    service = Service(workspace, "dispatcher", "tensorflow")
    service.wake()
    process = service.process()
    service.wake()
    assert service.process() == process
    shutil.rmtree(workspace.root)
    process.wait(60)
    assert not workspace.root.exists()


@pytest.mark.skipif(has_gpu_driver(), reason="needs a machine without a GPU")
def test_with_a_driver_but_no_usable_gpu_fresh_workers_train_on_the_cpu(terminal, squares, driver):
    assert "nvidia-smi is not on the PATH" in terminal.json("doctor")["why_no_gpu"]
    terminal.env |= {"PATH": driver(LISTING)}
    assert "tensorflow cannot use it" in terminal.run("doctor").stdout
    experiment = {"data": {"source": str(squares)}, "model": {"layers": ["Flatten", "Output"]}}
    run = terminal.json("train", terminal.file(experiment))
    assert (run["state"], run["plan"]["device"]) == ("done", "cpu")
    on_gpu = terminal.file(experiment | {"training": {"device": "gpu"}})
    assert "no GPU was found" in terminal.json("train", on_gpu, status=1)["error"]
