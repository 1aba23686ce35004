"""The example sweep, on a Dask scheduler that it starts and on one that it is given by address."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from distributed import LocalCluster

import podplan

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def sweep(*flags: str) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, str(EXAMPLES / "sweep.py"), "plot.png", *flags]
        printed = subprocess.check_output(command, cwd=folder, text=True)
        assert Path(folder, "plot.png").stat().st_size > 0
    return [line.split() for line in printed.splitlines()[1:]]


class SweepTest(unittest.TestCase):
    def test_workers_give_what_a_plain_call_gives(self) -> None:
        local = sweep()
        with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster:
            self.assertEqual(sweep("--scheduler", cluster.scheduler_address), local)
        best = podplan.cluster(
            budget=5e6,
            system="hgx-h200",
            gpu_price=32_000,
            catalogue=EXAMPLES / "parts.yaml",
            model="Qwen/Qwen3-32B",
            global_batch=1024,
        )["options"][0]
        self.assertEqual(len(local), 12)
        self.assertEqual((int(local[0][1]), float(local[0][-1])), (best["gpus"], round(best["tokens_per_s"])))
