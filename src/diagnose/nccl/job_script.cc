#include "diagnose/nccl/job_script.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/format.h"
#include "base/text.h"

namespace podplan::diagnose {
namespace {

constexpr std::string_view kWholeSweep = "-b 8 -e 8G -f 2";
constexpr std::string_view kPlateauSweep = "-b 512M -e 4G -f 2";

// After which a run is taken to have hung.
int MinutesForRun(const Job& job) { return job.purpose == Purpose::kCalibrate ? 10 : 5; }

// The runs, as shell code that calls `run PROGRAM NAME HOST...`.
JobScript CalibrationRuns(const Job& job) {
  JobScript script;
  const auto add = [&](std::string_view program, int nodes) {
    script.text += fmt::format("run {0}_perf {0}-{1}n \"${{hosts[@]:0:{1}}}\"\n", program, nodes);
    script.runs = ++script.rounds;
  };
  for (const int nodes : {1, 2, 4}) {
    if (nodes < job.nodes && nodes * job.gpus_per_node > 1) add("all_reduce", nodes);
  }
  // A ring and a direct exchange load the links in other ways than the tree that all_reduce may use.
  for (const std::string_view program : {"all_reduce", "all_gather", "alltoall"}) add(program, job.nodes);
  return script;
}

JobScript HostRuns(const Job& job) {
  return {R"(for host in "${hosts[@]}"; do run all_reduce_perf "$host" "$host" & done
wait
)",
          job.nodes, 1};
}

constexpr std::string_view kPairFunction =
    R"(export NCCL_ALGO=Ring  # On two nodes a tree needs half the network, and so hides a slow NIC.
pair() { run all_reduce_perf "${hosts[$1]}+${hosts[$2]}" "${hosts[$1]}" "${hosts[$2]}"; }
)";

JobScript RingRuns(const Job& job) {
  if (job.nodes == 2) return {fmt::format("{}pair 0 1\n", kPairFunction), 1, 1};
  const bool odd = job.nodes % 2 == 1;
  return {fmt::format(R"({}# Each host with the next, round a ring.
n=${{#hosts[@]}}
for first in 0 1; do
  for ((i = first; i < {}; i += 2)); do pair "$i" $(((i + 1) % n)) & done
  wait
done
{})",
                      kPairFunction, odd ? "n - 1" : "n", odd ? "pair $((n - 1)) 0\n" : ""),
          job.nodes, odd ? 3 : 2};
}

JobScript AllPairRuns(const Job& job) {
  return {
      fmt::format(
          R"({}# A round-robin tournament: m hosts rotate, and the one left over meets the last host, if there is one more.
n=${{#hosts[@]}}
m=$((n % 2 ? n : n - 1))
for ((round = 0; round < m; round++)); do
  if ((m < n)); then pair "$round" "$m" & fi
  for ((i = 1; 2 * i < m; i++)); do pair $(((round + i) % m)) $(((round + m - i) % m)) & done
  wait
done
)",
          kPairFunction),
      std::int64_t{job.nodes} * (job.nodes - 1) / 2, job.nodes - 1 + job.nodes % 2};
}

JobScript RunsFor(const Job& job) {
  if (job.purpose == Purpose::kCalibrate) return CalibrationRuns(job);
  if (job.purpose == Purpose::kHosts) return HostRuns(job);
  return job.purpose == Purpose::kPairs ? RingRuns(job) : AllPairRuns(job);
}

std::string SlurmHeader(const Job& job, int rounds) {
  std::string header =
      fmt::format(R"(#SBATCH --job-name=nccl-{0}
#SBATCH --nodes={1}
#SBATCH --ntasks-per-node={2}
#SBATCH --gpus-per-node={2}
#SBATCH --exclusive
#SBATCH --time={3}
)",
                  kPurposes[job.purpose], job.nodes, job.gpus_per_node, rounds * (MinutesForRun(job) + 1));
  return job.hosts.empty() ? header : header + fmt::format("#SBATCH --nodelist={}\n", Join(job.hosts, ","));
}

// Each of these two sets `hosts`, and defines `launch PROGRAM HOST...`.
constexpr std::string_view kSlurmCode =
    R"sh(mapfile -t hosts < <(scontrol show hostnames "${SLURM_JOB_NODELIST:?submit this script with sbatch}")

launch() {
  local program=$1
  shift
  timeout -k 30s "$limit" srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --nodes=$# --ntasks=$(($# * gpus)) \
    --ntasks-per-node="$gpus" --nodelist="$(IFS=,; echo "$*")" "$program" "${sweep[@]}"
}
)sh";

std::string MpirunCode(const Job& job) {
  std::vector<std::string> words(job.hosts.size());
  std::ranges::transform(job.hosts, words.begin(), ShellWord);
  return "hosts=(" + Join(words, " ") + R"sh()
forward=()  # Open MPI passes on only the variables that it is told to.
for name in $(compgen -e | grep -E '^(PATH$|LD_LIBRARY_PATH$|NCCL_|RCCL_|FI_|UCX_)'); do forward+=(-x "$name"); done

launch() {
  local program=$1
  shift
  local slots=("${@/%/:$gpus}")
  timeout -k 30s "$limit" mpirun -np $(($# * gpus)) -H "$(IFS=,; echo "${slots[*]}")" --bind-to none \
    "${forward[@]}" "$program" "${sweep[@]}"
}
)sh";
}

constexpr std::string_view kScript = R"sh(#!/bin/bash
{header}# Written by podplan nccl-job {purpose}: {runs} in {rounds}. It needs nccl-tests or rccl-tests built with MPI.
set -u
tests={tests}
gpus={gpus}
sweep=({sweep} -g 1)
limit={minutes}m  # For each run.
logs=$(mktemp -d "nccl-{purpose}-$(date +%Y%m%d)-XXXX") || exit
export NCCL_DEBUG=INFO  # So that the logs show which paths NCCL took.
{launcher}
run() {{
  local program=$1 name=$2
  shift 2
  {{
    echo "{note} $program on $(IFS=,; echo "$*")"
    launch "$tests$program" "$@" </dev/null || printf '\n%s\n' "{note} ended with status $?"
  }} >"$logs/$name.log" 2>&1
  echo "Ran $name"
}}

{body}
echo "Next: {next}"
)sh";

}  // namespace

JobScript WriteJobScript(const Job& job) {
  using fmt::arg;
  JobScript script = RunsFor(job);
  const bool calibrating = job.purpose == Purpose::kCalibrate;
  const bool slurm = job.launcher == Launcher::kSlurm;
  const std::string tests = job.tests.empty() || job.tests.ends_with('/') ? job.tests : job.tests + "/";
  script.text =
      fmt::format(kScript, arg("header", slurm ? SlurmHeader(job, script.rounds) : ""),
                  arg("purpose", kPurposes[job.purpose]), arg("runs", Counted(static_cast<double>(script.runs), "run")),
                  arg("rounds", Counted(script.rounds, "round")), arg("tests", ShellWord(tests)),
                  arg("gpus", job.gpus_per_node), arg("sweep", calibrating ? kWholeSweep : kPlateauSweep),
                  arg("minutes", MinutesForRun(job)), arg("note", kJobNote),
                  arg("launcher", slurm ? std::string(kSlurmCode) : MpirunCode(job)), arg("body", script.text),
                  arg("next", calibrating ? "podplan calibrate $logs -o cluster.yaml" : "podplan nccl $logs"));
  return script;
}

}  // namespace podplan::diagnose
