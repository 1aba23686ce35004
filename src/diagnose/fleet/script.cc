#include "diagnose/fleet/script.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/arithmetic.h"
#include "base/format.h"
#include "base/text.h"
#include "diagnose/fleet/plan.h"
#include "fabric/name_list.h"

namespace podplan::diagnose {
namespace {

constexpr int kMostAtOnce = 1024;  // Launchers that run side by side on the host of the script.
constexpr Seconds kGrace(10);      // For a run that is stopped to end by itself.
constexpr int kLargeRunFactor = 2;
// A guess, of which starting the ranks and connecting them is most.
constexpr Seconds kUsualRun(30);
constexpr Seconds kUsualWholeSweep(60);

// Each of these two defines `launch RANKS_ON_A_HOST HOST,HOST COMMAND...`.
constexpr std::string_view kSlurmCode = R"sh(launch() {
  local each=$1 names=$2 count
  count=$(tr ',' '\n' <<<"$names" | wc -l)
  shift 2
  timeout -k "$grace" "$limit" srun --mpi="${SLURM_MPI_TYPE:-pmix}" --overlap --kill-on-bad-exit --cpu-bind=none \
    --nodes="$count" --ntasks=$((count * each)) --ntasks-per-node="$each" --nodelist="$names" "$@"
}
)sh";

constexpr std::string_view kMpirunCode = R"sh(launch() {
  local each=$1 names=$2 count name forward=()
  count=$(tr ',' '\n' <<<"$names" | wc -l)
  shift 2
  # Open MPI passes on only the variables that it is told to.
  for name in $(compgen -e | grep -E '^(PATH$|LD_LIBRARY_PATH$|NCCL_|RCCL_|FI_|UCX_|HSA_)'); do forward+=(-x "$name"); done
  timeout -k "$grace" "$limit" mpirun -np $((count * each)) -H "${names//,/:$each,}:$each" --bind-to none \
    "${forward[@]}" "$@"
}
)sh";

constexpr std::string_view kRunCode =
    R"sh(# run KIND HOST,HOST [GPU GPU]: one test, on every GPU of the hosts or on one of each.
run() (
  kind=$1 names=$2 program=$1_perf note="" each=$gpus choose=()
  shift 2
  who=${names//,/+}
  if [[ $names == *,*,* ]]; then who=$(tr ',' '\n' <<<"$names" | wc -l)n limit=$((limit * large)); fi
  if [[ $kind == ring ]]; then
    # On two nodes a tree needs half the network, and so hides a slow NIC. NVLink between nodes would hide them all.
    export NCCL_ALGO=Ring NCCL_MNNVL_ENABLE=0
    program=all_reduce_perf note=" NCCL_ALGO=Ring NCCL_MNNVL_ENABLE=0"
  fi
  if (($#)); then
    # NCCL takes the NIC nearest to the GPU.
    each=1 kind=rail$1 note=" rail $1$note" sweep=("${rail_sweep[@]}")
    # shellcheck disable=SC2016
    choose=(bash -c 'own=($0); NCCL_TESTS_DEVICE=${own[${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}]} exec "$@"' "$*")
  fi
  {
    echo "$mark $program on $names$note"
    launch "$each" "$names" ${choose[@]+"${choose[@]}"} "$tests$program" "${sweep[@]}" </dev/null ||
      printf '\n%s\n' "$mark ended with status $?"
  } >"$logs/$round-$kind-$who.log" 2>&1
)

start() {
  if ((running++ >= most_at_once)); then wait -n; fi
  run "$@" &
}

# round KIND:HOST,HOST...: runs that share no host, all at once. Hosts go by their place in the list; 0-7 is a range.
round=0
round() {
  local item kind place names rail running=0
  echo "Round $((++round)) of $rounds"
  for item in "$@"; do
    kind=${item%:*} names=""
    for place in $(tr ',' ' ' <<<"${item#*:}"); do
      for ((at = ${place%-*}; at <= ${place#*-}; at++)); do names+=${names:+,}${hosts[at]}; done
    done
    case $kind in
      rails) for rail in "${rails[@]}"; do start ring "$names" "$rail" "$rail"; done ;;
      crossed) for at in "${!rails[@]}"; do start ring "$names" "${rails[at]}" "${rails[(at + 1) % ${#rails[@]}]}"; done ;;
      *) start "$kind" "$names" ;;
    esac
  done
  wait
}
)sh";

constexpr std::string_view kScript = R"sh(#!/bin/bash
{header}# Written by podplan ({name}): {runs} in {rounds_text}, about {expected} min. It needs nccl-tests or rccl-tests built with MPI.
set -u
{hosts}
tests={tests}
gpus={gpus}
rails=({rails})  # A GPU beside each NIC.
sweep=({sweep} -g 1)
rail_sweep=(-b 256M -e 1G -f 2 -g 1)
limit={limit} large={large} grace={grace}  # Seconds for a run, the factor on that for more than two hosts, and seconds to stop.
rounds={rounds} most_at_once={most}
mark='{note}'
logs=$(mktemp -d "nccl-{name}-$(date +%Y%m%d)-XXXX") || exit
export NCCL_DEBUG=INFO  # So that the logs show which paths NCCL took.

{launcher}
{run}
{body}
echo Next: {next}
)sh";

// Words in lines of a readable length. `end` goes before each break.
std::string InLines(const std::vector<std::string>& words, std::string_view end) {
  constexpr int kWidth = 110;
  return Join(WrapLines(Join(words, " "), kWidth), fmt::format("{}\n  ", end));
}

// "0,1", or "0-255"
std::string Places(const std::vector<int>& hosts, const std::map<int, int>& place_of) {
  const int first = place_of.at(hosts.front());
  const int last = place_of.at(hosts.back());
  if (hosts.size() > 2 && std::ranges::is_sorted(hosts) && last - first + 1 == std::ssize(hosts)) {
    return fmt::format("{}-{}", first, last);
  }
  std::vector<std::string> places;
  places.reserve(hosts.size());
  for (const int host : hosts) places.push_back(std::to_string(place_of.at(host)));
  return Join(places, ",");
}

std::string HostsCode(const std::vector<std::string>& hosts) {
  if (hosts.empty()) {
    return R"sh(mapfile -t hosts < <(scontrol show hostnames "${SLURM_JOB_NODELIST:?submit this script with sbatch}"))sh";
  }
  std::vector<std::string> words(hosts.size());
  std::ranges::transform(hosts, words.begin(), ShellWord);
  return "hosts=(" + InLines(words, "") + ")";
}

// A leading ~ is the home folder of whoever runs the script.
std::string TestsCode(const std::string& folder) {
  const std::string path = folder.empty() || folder.ends_with('/') ? folder : folder + "/";
  return path.starts_with("~/") ? "$HOME" + ShellWord(path.substr(1)) : ShellWord(path);
}

std::string SlurmHeader(const Job& job, const JobScript& script, const std::vector<std::string>& hosts, int gpus) {
  const std::string header = fmt::format(R"(#SBATCH --job-name=nccl-{0}
#SBATCH --nodes={1}
#SBATCH --ntasks-per-node={2}
#SBATCH --gpus-per-node={2}
#SBATCH --exclusive
#SBATCH --time={3}
)",
                                         job.name, script.nodes, gpus, WholeMinutes(script.longest));
  return hosts.empty() ? header : header + fmt::format("#SBATCH --nodelist={}\n", fabric::CompressNames(hosts));
}

}  // namespace

std::int64_t WholeMinutes(Seconds time) { return std::llround(std::ceil(time.value() / 60)); }

JobScript WriteJobScript(const Job& job, const TestPlan& plan, const HostShape& shape) {
  // Only the hosts that the plan uses are reserved.
  std::map<int, int> place_of;
  for (const std::vector<PlannedRun>& round : plan.rounds) {
    for (const PlannedRun& run : round) {
      for (const int host : run.hosts) place_of[host] = 0;
    }
  }
  JobScript script{.rounds = static_cast<int>(plan.rounds.size())};
  std::vector<std::string> hosts;
  for (auto& [host, place] : place_of) {
    place = script.nodes++;
    if (!job.hosts.empty()) hosts.push_back(job.hosts[host]);
  }
  std::vector<std::string> rails;
  const int nics = std::min(shape.nics, shape.gpus);
  rails.reserve(nics);
  for (int nic = 0; nic < nics; ++nic) rails.push_back(std::to_string(nic * shape.gpus / nics));

  std::string body;
  for (const std::vector<PlannedRun>& round : plan.rounds) {
    std::vector<std::string> words = {"round"};
    std::int64_t runs = 0;
    int factor = 1;
    for (const PlannedRun& run : round) {
      words.push_back(fmt::format("{}:{}", kRunKinds[run.kind], Places(run.hosts, place_of)));
      runs += run.per_rail() ? nics : 1;
      if (run.hosts.size() > 2) factor = kLargeRunFactor;
    }
    body += InLines(words, " \\") + "\n";
    const auto waves = static_cast<double>(CeilDiv<std::int64_t>(runs, kMostAtOnce));
    script.runs += runs;
    script.expected += waves * std::min(job.limit, job.whole_sweep ? kUsualWholeSweep : kUsualRun) * factor;
    script.longest += waves * (job.limit * factor + kGrace);
  }

  using fmt::arg;
  const bool slurm = job.launcher == Launcher::kSlurm;
  script.text = fmt::format(kScript, arg("header", slurm ? SlurmHeader(job, script, hosts, shape.gpus) : ""),
                            arg("name", job.name), arg("runs", Counted(static_cast<double>(script.runs), "run")),
                            arg("rounds_text", Counted(script.rounds, "round")),
                            arg("expected", WholeMinutes(script.expected)), arg("hosts", HostsCode(hosts)),
                            arg("tests", TestsCode(job.tests)), arg("gpus", shape.gpus), arg("rails", Join(rails, " ")),
                            arg("sweep", job.whole_sweep ? "-b 8 -e 8G -f 2" : "-b 512M -e 4G -f 2"),
                            arg("limit", std::ceil(job.limit.value())), arg("large", kLargeRunFactor),
                            arg("grace", kGrace.value()), arg("rounds", script.rounds), arg("most", kMostAtOnce),
                            arg("note", kJobNote), arg("launcher", slurm ? kSlurmCode : kMpirunCode),
                            arg("run", kRunCode), arg("body", body), arg("next", job.next));
  return script;
}

}  // namespace podplan::diagnose
