"""Checks `podplan train`'s goodput against a replay of a real cluster's faults.

    python tools/replay_faults.py PODPLAN TRACE

TRACE is the fault trace of github.com/stepfun-ai/InfiniteHBD-Trace. A job takes some of the cluster's servers, at
random, and runs for the whole trace with podplan's interval and spares.
"""

import json
import random
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SERVERS = 400  # The trace names only those that failed.
GPUS_IN_SERVER = 8
DAY_S = 86400
RESTART_S = 600
DRAWS = 100


@dataclass(frozen=True)
class Event:
    time_s: float
    server: int
    fails: bool


def read_events(path: Path) -> list[Event]:
    servers: dict[str, int] = {}
    events = []
    for row in json.loads(path.read_text()):
        server = servers.setdefault(row["node_id"], len(servers))
        events.append(Event(row["event_time"] * DAY_S, server, fails=row["event_type"] == "fault_start"))
    return sorted(events, key=lambda event: event.time_s)


def replay(events: list[Event], nodes: int, plan: dict[str, Any], draw: random.Random) -> float:
    """The share of the time that went on steps which were kept."""
    interval_s: float = plan["checkpoint_interval_s"]
    pool = draw.sample(range(SERVERS), nodes + plan["spare_nodes"])
    faults = dict.fromkeys(pool, 0)  # A server can have several at once.
    working = set(pool[:nodes])
    resumed_s = kept_s = 0.0
    for event in events:
        if event.server not in faults:
            continue
        faults[event.server] += 1 if event.fails else -1
        was_whole = len(working) == nodes
        if event.fails and event.server in working:
            working.remove(event.server)
            if was_whole:
                kept_s += max(0, event.time_s - resumed_s) // (interval_s + plan["checkpoint_s"]) * interval_s
        if len(working) < nodes:
            healthy = [server for server in pool if faults[server] <= 0 and server not in working]
            working.update(healthy[: nodes - len(working)])
            resumed_s = event.time_s + RESTART_S
    end_s = events[-1].time_s
    if len(working) == nodes:
        kept_s += max(0, end_s - resumed_s) // (interval_s + plan["checkpoint_s"]) * interval_s
    return kept_s / end_s


def ask(podplan: str, nodes: int, mtbf_s: float, spares: list[str]) -> dict[str, Any]:
    gpus = nodes * GPUS_IN_SERVER
    command = (
        f"train --model meta-llama/Llama-3.1-70B --system hgx-h100 --gpus {gpus} --global-batch {gpus} "
        f"--tp 8 --cp 1 --pp 2 --tokens {gpus * 3e10} --mtbf {mtbf_s}s --checkpoint-time 60s "
        f"--restart-time {RESTART_S}s --json"
    )
    answer = subprocess.run([podplan, *command.split(), *spares], check=True, capture_output=True)
    plan: dict[str, Any] = json.loads(answer.stdout)["plans"][0]
    return plan


def main(podplan: str, trace: str) -> None:
    events = read_events(Path(trace))
    mtbf_s = SERVERS * GPUS_IN_SERVER * events[-1].time_s / sum(event.fails for event in events)
    draw = random.Random(0)
    print("| Nodes | Spares | Formula | Replay |\n|--:|--:|--:|--:|")
    choices: list[list[str]] = [[], ["--spare-nodes", "48"]]
    for nodes in (32, 128, 320):
        for spares in choices:
            plan = ask(podplan, nodes, mtbf_s, spares)
            replayed = statistics.fmean(replay(events, nodes, plan, draw) for _ in range(DRAWS))
            print(f"| {nodes} | {plan['spare_nodes']} | {plan['goodput']:.1%} | {replayed:.1%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
