"""Sharing a machine, and the life of a background process."""

import os
import shutil
import sys
import time
from types import SimpleNamespace

import pytest

from lab.jobs.pool import Pool
from lab.jobs.queue import recipe_in
from lab.jobs.service import Service
from lab.jobs.worker import Seat
from lab.plan import choose_plan
from lab.presets import load_experiment

GB = 10**9


def pool(*seats, cores=4, gpus=(), each=0):
    workers = [SimpleNamespace(seat=seat, job=SimpleNamespace(memory=each)) for seat in seats]
    return Pool(workers, cores, list(gpus), memory=16 * GB)


def test_jobs_share_the_cores():
    assert pool(Seat(3, None)).free_seat(1, 0) == Seat(1, None)
    assert pool(Seat(3, None)).free_seat(2, 0) is None


def test_each_job_has_a_gpu_to_itself():
    assert pool(Seat(2, "3"), gpus=["3", "5"]).free_seat(4, 0) == Seat(2, "5")
    assert pool(Seat(4, "3"), gpus=["3"]).free_seat(1, 0) is None


def test_large_jobs_run_one_at_a_time():
    assert pool().free_seat(1, 9 * GB)
    assert pool(Seat(1, None), each=5 * GB).free_seat(1, 5 * GB) is None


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


@pytest.mark.skipif(sys.platform == "win32", reason="fakes a driver with a shell script")
def test_with_a_driver_but_no_usable_gpu_fresh_workers_train_on_the_cpu(terminal, squares):
    driver = terminal.folder / "bin/nvidia-smi"
    driver.parent.mkdir()
    driver.write_text("#!/bin/sh\n")
    driver.chmod(0o755)
    terminal.env |= {
        "PATH": f"{driver.parent}:{terminal.env['PATH']}",
        "CUDA_VISIBLE_DEVICES": "-1",
    }
    experiment = {"data": {"source": str(squares)}, "model": {"layers": ["Flatten", "Output"]}}
    run = terminal.json("train", terminal.file(experiment))
    assert (run["state"], run["plan"]["device"]) == ("done", "cpu")
