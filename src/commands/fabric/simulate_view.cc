#include <algorithm>

#include "commands/fabric/views.h"
#include "fabric/survey/finding.h"

namespace podplan::commands {
namespace {

std::string CutPhrase(const simulate::Cut& cut) {
  const std::string exit = Format(cut.exit);
  if (cut.name == "GPU") return fmt::format("one GPU's {}", exit);
  const std::string gpus = Counted(cut.gpus, "GPU");
  if (cut.name == "half") return fmt::format("the {} across the middle of the fabric", exit);
  if (cut.name == "domain") return fmt::format("the {} out of a scale-up domain of {}", exit, gpus);
  if (cut.name == "node" || cut.name == "group") return fmt::format("the {} out of a {} of {}", exit, cut.name, gpus);
  return fmt::format("the {} of uplinks from {} at the {} tier", exit, gpus, cut.name);
}

std::string BoundSentence(const simulate::Simulation& run) {
  const double ratio = run.time / run.lower_bound;
  const std::string cut = CutPhrase(run.tightest_cut);
  if (ratio < 1 + kNoSlowdown) return fmt::format("That is the lower bound, set by {}.", cut);
  return fmt::format("That is {} the lower bound of {}, set by {}.",
                     ratio < 2 ? FormatPercent(ratio - 1) + " above" : FormatNumber(ratio) + " times",
                     Format(run.lower_bound), cut);
}

std::string SimulationHeadline(const SimulationResult& result) {
  std::string time = fmt::format("{} ({})", Format(result.run.time), evidence::kBases[result.basis]);
  if (result.failed_cables > 0) {
    const std::string cables = Counted(static_cast<double>(result.failed_cables), "cable");
    const std::string out =
        result.failed_switches.empty() ? cables : fmt::format("{} ({})", fabric::Some(result.failed_switches), cables);
    time += fmt::format(" with {} out, against {} intact", out, Format(result.intact));
  }
  if (result.jobs.size() == 1) {
    const simulate::Job& job = result.jobs.front();
    return fmt::format("{} of {} on {} ranks takes {}. {}", collective::kOps[job.op], Format(job.size),
                       FormatNumber(job.shape().ranks), time, BoundSentence(result.run));
  }
  double worst = 0;
  for (const simulate::JobTime& job : result.run.jobs) worst = std::max(worst, job.time / job.alone - 1);
  return fmt::format(
      "{} jobs at once take {}. {} {}.", result.jobs.size(), time, BoundSentence(result.run),
      worst < kNoSlowdown ? "No job slows another" : "Sharing slows a job by up to " + FormatPercent(worst));
}

std::vector<std::string> SimulationAssumptions(const SimulationResult& result) {
  std::vector<std::string> notes = {
      kTextbookNote, RoutingNote(result.routing, result.placement),
      fmt::format("Flows share links max-min fairly, with no queues or congestion control. Links deliver {} of their "
                  "rate, and a round that uses them starts after {}, and {} more for each further switch, as in {}.",
                  FormatPercent(result.link.efficiency), Format(result.link.latency), Format(result.link.hop),
                  result.system),
      "Load is the share of the run for which one direction of a link is busy."};
  if (result.run.shared) {
    notes.emplace_back("Bandwidth that one flow frees reaches the others up to 1% of a round late.");
  }
  if (result.run.merged_rounds > 1) {
    notes.push_back(
        fmt::format("Up to {} like rounds of a job are run as one, which can move its time by a few percent.",
                    FormatNumber(result.run.merged_rounds)));
  }
  return notes;
}

Table JobTable(const SimulationResult& result) {
  Table table{.shown = 16};
  for (std::size_t index = 0; index < result.jobs.size(); ++index) {
    const simulate::Job& job = result.jobs[index];
    const simulate::JobTime& time = result.run.jobs[index];
    table.AddRow({{"Collective", "collective", collective::kOps[job.op]},
                  {"Algorithm", "algorithm", job.AlgorithmName()},
                  {"Ranks", "ranks", job.shape().ranks},
                  {"Size", "size_bytes", job.size},
                  {"Rounds", "rounds", time.rounds},
                  {"Time", "time_s", time.time},
                  {"Alone", "alone_s", time.alone},
                  {"Lower bound", "lower_bound_s", time.lower_bound},
                  {"busbw", "busbw_bytes_per_s", job.BusBandwidth(time.time)}});
  }
  if (result.jobs.size() == 1) table.DropColumn("alone_s");
  return table;
}

}  // namespace

std::string RoutingNote(simulate::Routing routing, simulate::Placement placement) {
  return fmt::format("{} Jobs take {} nodes.",
                     routing == simulate::Routing::kSpray
                         ? "Each flow is sprayed perfectly over all its shortest paths."
                         : "Each flow is hashed onto one shortest path; --seed changes the hash.",
                     placement == simulate::Placement::kPacked ? "neighbouring" : "shuffled");
}

Document SimulationView(const SimulationResult& result) {
  Document document{.answer = SimulationHeadline(result), .assumptions = SimulationAssumptions(result)};
  document.Add(Chart{"The fabric by load", result.drawing});
  document.Add(JobTable(result));
  Table kinds;
  for (const simulate::Loads::Kind& kind : result.loads.kinds) {
    kinds.AddRow({{"Links", "name", kind.name},
                  {"Count", "links", kind.links},
                  {"Mean load", "mean_load", Percent(kind.mean)},
                  {"Peak load", "peak_load", Percent(kind.peak)}});
  }
  document.Add(std::move(kinds));
  if (result.loads.hottest.empty()) return document;
  Table hottest{.shown = 5};
  for (const simulate::Loads::Hot& hot : result.loads.hottest) {
    hottest.AddRow({{"From", "from", hot.from},
                    {"To", "to", hot.to},
                    {"Carried", "carried_bytes", hot.carried},
                    {"Load", "load", Percent(hot.load)}});
  }
  document.Add(Heading{"Hottest links"});
  document.Add(std::move(hottest));
  return document;
}

}  // namespace podplan::commands
