"""Sweeps cluster designs over budgets and systems on Dask, and plots throughput against cost."""

import argparse
import itertools
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas
from distributed import Client

import podplan

GPU_PRICES = {"hgx-h200": 32_000, "hgx-b200": 48_000, "gb200-nvl72": 55_000}  # Made up: put your own quotes here.
BUDGETS = [5e6, 10e6, 20e6, 40e6]


def design(system: str, budget: float, catalogue: str) -> dict[str, Any] | None:
    """The best cluster, if the budget buys one. The catalogue is text, since a worker may share no disk."""
    with tempfile.TemporaryDirectory() as folder:
        parts = Path(folder, "parts.yaml")
        parts.write_text(catalogue)
        answer = podplan.cluster(
            budget=budget,
            system=system,
            gpu_price=GPU_PRICES[system],
            catalogue=parts,
            model="Qwen/Qwen3-32B",
            global_batch=1024,
        )
    best: dict[str, Any] | None = answer["options"][0] if answer["feasible"] else None
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", default="sweep.png")
    parser.add_argument("--scheduler", help="a running scheduler's address; by default one is started on this machine")
    arguments = parser.parse_args()
    catalogue = Path(__file__).with_name("parts.yaml").read_text()

    with Client(arguments.scheduler) if arguments.scheduler else Client(dashboard_address=None) as client:
        tasks = [client.submit(design, *point, catalogue) for point in itertools.product(GPU_PRICES, BUDGETS)]
        rows = pandas.DataFrame(best for best in client.gather(tasks) if best)

    print(rows[["system", "gpus", "network", "cost", "watts", "tokens_per_s"]].round().to_string(index=False))
    for system, designs in rows.groupby("system"):
        plt.plot(designs["cost"] / 1e6, designs["tokens_per_s"], marker="o", label=system)
    plt.xlabel("Cost (millions)")
    plt.ylabel("Training tokens a second")
    plt.legend()
    plt.savefig(arguments.output)


if __name__ == "__main__":
    main()
