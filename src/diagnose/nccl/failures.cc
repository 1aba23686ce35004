#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "diagnose/nccl/log_findings.h"
#include "diagnose/nccl/substrings.h"
#include "diagnose/nccl/transcript.h"

namespace podplan::diagnose {
namespace {

std::optional<Finding> Corruption(const Run& run) {
  const auto wrong = [](const Point& point) { return point.wrong > 0; };
  const auto first = std::ranges::find_if(run.points, wrong);
  if (first == run.points.end() && !run.clues[Clue::kOutOfBounds]) return std::nullopt;
  Finding finding{
      .code = "corruption",
      .verdict = Verdict::kFailed,
      .summary = "The collective returned wrong results, so its timings are void.",
      .evidence = Seen(run, {Clue::kOutOfBounds}),
      .causes = {"A network plugin, or a version of NCCL, that does not match the rest of the stack.",
                 "The LL128 protocol on a path that reorders writes.", "A faulty GPU, link or NIC."},
      .advice =
          "Keep jobs off these nodes. If this command is clean, the protocol is at fault; if not, try another plugin, "
          "then halve the set of nodes until the faulty one is left.",
      .command = RerunCommand(run, "NCCL_PROTO=Simple")};
  if (first != run.points.end()) {
    const auto rows = static_cast<double>(std::ranges::count_if(run.points, wrong));
    finding.evidence.insert(
        finding.evidence.begin(),
        {first->line, fmt::format("#wrong totals {} at {}, and is above zero in {}", FormatNumber(first->wrong),
                                  Format(first->size), Counted(rows, "row"))});
  }
  return finding;
}

void ExplainKnownError(const KnownError& error, Finding& finding) {
  finding.summary = fmt::format("{} Its messages show that {}.", finding.summary, error.meaning);
  finding.causes.clear();
  for (const std::string_view cause : error.causes) {
    if (!cause.empty()) finding.causes.emplace_back(cause);
  }
  finding.advice = error.advice;
  finding.command = error.command;
}

Finding TestError(const Run& run) {
  Finding finding{.code = "test_error",
                  .verdict = Verdict::kFailed,
                  .summary = run.points.empty() ? "The test stopped with an error before it timed anything."
                                                : fmt::format("The test stopped with an error after the row for {}.",
                                                              Format(run.points.back().size))};
  if (const KnownError* error = run.clues.known_error) {
    finding.code = error->code;
    finding.evidence = Seen(run, {Clue::kKnownError, Clue::kTestFailure});
    ExplainKnownError(*error, finding);
    return finding;
  }
  finding.evidence = Seen(run, {Clue::kWarning, Clue::kTestFailure});
  if (HasAny(run.clues[Clue::kTestFailure].text, {"remote process", "timeout"})) {
    finding.causes = {"Another rank died first; its own error is the cause.",
                      "A link is down, or the hosts cannot reach each other on the NICs that NCCL chose."};
  } else if (HasAny(run.clues[Clue::kTestFailure].text, {"CUDA", "Cuda", "cuda", "HIP"})) {
    finding.causes = {"The driver does not suit the runtime or the library.",
                      "A GPU is faulty or in use: look for Xid lines in dmesg."};
  } else {
    if (run.nodes != 1) {
      finding.causes = {"A host cannot open or reach a NIC: the wrong interface, driver, or limit on locked memory."};
    }
    finding.causes.emplace_back("Too little shared memory in a container.");
  }
  finding.causes.emplace_back(
      run.nodes == 1 ? "The IOMMU or PCIe ACS blocks transfers; the error then goes away with NCCL_P2P_DISABLE=1."
                     : "PCIe ACS blocks GPUDirect RDMA; the error then goes away with NCCL_NET_GDR_LEVEL=LOC.");
  finding.advice = run.clues[Clue::kWarning]
                       ? "The log cannot tell these apart. The debug lines just before the first NCCL WARN may."
                       : "The error alone cannot tell these apart. The first NCCL WARN line from this command will.";
  finding.command = RerunCommand(run);
  return finding;
}

Finding NotStarted(const Run& run) {
  Finding finding{.code = "not_started",
                  .verdict = Verdict::kFailed,
                  .summary = "The job script launched the test, but it printed nothing.",
                  .evidence = Seen(run, {Clue::kLaunchError, Clue::kKilled}),
                  .causes = {"A host is down, or cannot be reached.", "The program or a library is missing on a host.",
                             "MPI cannot start between the hosts."},
                  .advice = "Read the launcher's messages.",
                  .command = "cat " + ShellWord(run.file)};
  finding.evidence.insert(finding.evidence.begin(), {run.line, "The script's note of the launch"});
  return finding;
}

// The log ends with no footer and no error, before the sizes that its header asks for.
std::optional<Finding> Stall(const Run& run) {
  const bool started = !run.points.empty();
  const bool hidden = run.clues[Clue::kRowsElided] || (run.clues[Clue::kUnreadRow].line > 0 && !started);
  if (run.finished || (hidden && !run.clues[Clue::kKilled])) return std::nullopt;
  const auto reaches_end = [&](const Point& point) { return point.size >= run.last_size; };
  if (started && std::ranges::any_of(run.points, reaches_end) && !(run.clues[Clue::kKilled] && !run.last_size)) {
    return std::nullopt;
  }
  Finding finding{
      .code = started ? "incomplete" : "hang",
      .verdict = Verdict::kFailed,
      .summary =
          started ? fmt::format("The output stops at {}, before the end of its sweep.", Format(run.points.back().size))
                  : "The output stops before the first row: the run hung or was killed.",
      .evidence = Seen(run, {run.clues.known_error != nullptr ? Clue::kKnownError : Clue::kWarning, Clue::kKilled}),
      .advice = "The log cannot tell these apart. See where the debug output stops.",
      .command = RerunCommand(run)};
  if (run.last_line > 0) {
    finding.evidence.insert(finding.evidence.begin(), {run.last_line, "The last line that the test printed"});
  }
  if (run.clues.known_error != nullptr) {
    if (run.clues.known_error->code == "fabric_manager") finding.code = run.clues.known_error->code;
    ExplainKnownError(*run.clues.known_error, finding);
    return finding;
  }
  if (started) {
    finding.causes = {"A time limit or a signal ended the job.", "A link or a rank stalled under load."};
  } else if (run.nodes == 1) {
    finding.causes = {"The IOMMU or PCIe ACS blocks transfers between the GPUs."};
    finding.advice = "If this command gets through, that is the cause: set iommu=pt, or turn ACS off.";
    finding.command = RerunCommand(run, "NCCL_P2P_DISABLE=1");
  } else {
    finding.causes = {
        "The hosts cannot reach each other on the NICs that NCCL chose (NCCL_SOCKET_IFNAME, NCCL_IB_HCA, "
        "the RoCE GID index, a firewall).",
        "The IOMMU or PCIe ACS blocks transfers on one of them."};
  }
  if (!run.clues[Clue::kKilled]) finding.causes.emplace_back("The run is still going, or the log was cut short.");
  return finding;
}

Finding NoMpi(const Run& run) {
  return {.code = "no_mpi",
          .verdict = Verdict::kFailed,
          .summary = "Each process ran the test by itself, so nothing was measured between them.",
          .evidence = Seen(run, {Clue::kSecondCopy}),
          .causes = {"The test was built without MPI.",
                     "The launcher does not match the MPI library: srun needs --mpi=pmix or --mpi=pmi2.",
                     "One run for each host was meant: then give each its own file."},
          .advice = "Rebuild nccl-tests with MPI.",
          .command = "make clean && make MPI=1 MPI_HOME=/path/to/mpi"};
}

Finding SingleRank(const Run& run) {
  return {
      .code = "single_rank",
      .verdict = Verdict::kFailed,
      .summary = "The communicator had one rank, so nothing was communicated: the table times a copy inside a GPU.",
      .evidence = {run.points.empty() ? Evidence{run.line, "One rank is listed"} : RowEvidence(run, run.points.back())},
      .causes = {"The test was started without -g and without a launcher.",
                 "It was built without MPI, so each process ran alone.",
                 "NCCL_TESTS_SPLIT left one rank in each group."},
      .advice = "Run it on every GPU of the node.",
      .command = ProgramOf(run.test) + " -b 8 -e 8G -f 2 -g " + (run.OnAmd() ? "8" : "\"$(nvidia-smi -L | wc -l)\"")};
}

}  // namespace

std::vector<Finding> Failures(const Run& run) {
  std::vector<Finding> findings;
  if (auto corruption = Corruption(run)) findings.push_back(std::move(*corruption));
  if (!run.started) {
    findings.push_back(NotStarted(run));
  } else if (run.clues[Clue::kTestFailure]) {
    findings.push_back(TestError(run));
  } else if (auto stall = Stall(run)) {
    findings.push_back(std::move(*stall));
  }
  if (run.clues[Clue::kSecondCopy]) findings.push_back(NoMpi(run));
  if (run.ranks == 1) findings.push_back(SingleRank(run));
  return findings;
}

}  // namespace podplan::diagnose
