#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/format.h"
#include "commands/fabric/inputs.h"
#include "commands/fabric/workload.h"
#include "commands/inputs.h"
#include "io/fabric/fabric_file.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kMostFabrics = 64;

struct Candidate {
  std::string name;
  std::optional<fabric::Graph> graph;  // None for a design that is impossible.
  fabric::Parts parts;
  fabric::Bill bill;
  Score score;
  std::optional<double> slowdown;
};

std::string DesignName(fabric::Topology topology, std::optional<double> taper) {
  return fmt::format("{}{}", fabric::kTopologies[topology], taper ? " " + FormatNumber(*taper) + ":1" : "");
}

// Each topology at each taper. A taper that changes nothing adds no design.
void AddDesigns(std::vector<Candidate>& candidates, const Args& args, const Context& context,
                const hardware::System& system, const Shop& shop, std::vector<std::string>& warnings) {
  RefuseUnusedDesignOptions(args);
  WarnOfSharedNics(args, system, warnings);
  for (const std::string& name : args.List<std::string>("topology")) {
    const fabric::Topology topology = fabric::kTopologies.Parse(name, "--topology");
    for (const double taper : args.List<double>("oversubscription")) {
      const fabric::DesignRequest request = ReadDesignRequest(args, context, system, shop, topology, taper);
      auto outcome = MakeDesign(request);
      Candidate candidate{DesignName(topology, request.leaf_taper)};
      if (auto* design = std::get_if<fabric::Design>(&outcome)) {
        WarnOfUnusedTapers(request, *design, warnings);
        if (design->tapers.empty()) candidate.name = DesignName(topology, std::nullopt);
        design->graph.name = candidate.name;
        candidate.graph = std::move(design->graph);
      } else {
        candidate.score.failure = std::get<fabric::Impossible>(outcome).reason;
      }
      if (std::ranges::count(candidates, candidate.name, &Candidate::name) == 0) {
        candidates.push_back(std::move(candidate));
      }
    }
  }
}

std::vector<Candidate> Candidates(const Args& args, const Context& context, const hardware::System& system,
                                  const Shop& shop, std::vector<std::string>& warnings) {
  const std::vector<std::string> paths = args.List<std::string>("fabric");
  const std::size_t count =
      paths.size() + args.List<std::string>("topology").size() * args.List<double>("oversubscription").size();
  if (count > kMostFabrics) {
    throw InputError("--oversubscription", "this is more than the limit of " + Counted(kMostFabrics, "fabric"));
  }
  context.LimitWork(static_cast<double>(count) * args.Find<int>("gpus").value_or(0), 1 << 19, "GPUs in all", "--gpus");
  std::vector<Candidate> candidates;
  candidates.reserve(count);
  for (const std::string& path : paths) candidates.push_back({path, io::LoadFabric(path, context.files)});
  const auto asks_for_design = [&](const Option& option) {
    return option.name != "catalogue" && option.name != "switch" && args.Given(option.name);
  };
  if (paths.empty() || std::ranges::any_of(DesignOptions(/*several=*/true), asks_for_design)) {
    AddDesigns(candidates, args, context, system, shop, warnings);
  }
  return candidates;
}

void SetSlowdowns(std::vector<Candidate>& candidates) {
  std::vector<double> best;
  for (const Candidate& candidate : candidates) {
    const std::vector<double>& costs = candidate.score.costs;
    if (best.empty()) best = costs;
    for (std::size_t i = 0; i < costs.size(); ++i) best[i] = std::min(best[i], costs[i]);
  }
  for (Candidate& candidate : candidates) {
    const std::vector<double>& costs = candidate.score.costs;
    for (std::size_t i = 0; i < costs.size(); ++i) {
      candidate.slowdown = std::max(candidate.slowdown.value_or(0), costs[i] / best[i] - 1);
    }
  }
}

// Null if none is within `allowed`. Without prices, fewer switches and then fewer cables count as cheaper.
const Candidate* Cheapest(const std::vector<Candidate>& candidates, double allowed, bool priced) {
  const auto rank = [&](const Candidate& c) {
    return std::tuple(priced ? *c.bill.cost : 0, c.parts.switches, c.parts.cables(), *c.slowdown);
  };
  const Candidate* cheapest = nullptr;
  for (const Candidate& candidate : candidates) {
    if (!candidate.slowdown || *candidate.slowdown > allowed + 1e-9) continue;
    if (cheapest == nullptr || rank(candidate) < rank(*cheapest)) cheapest = &candidate;
  }
  return cheapest;
}

Value CandidateJson(const Candidate& candidate, bool cheapest) {
  const bool feasible = candidate.score.failure.empty();
  Value row = Value::Object({{"name", candidate.name}, {"feasible", feasible}, {"cheapest", cheapest}});
  if (candidate.graph) {
    row.Add("switches", candidate.parts.switches);
    row.Add("links", candidate.parts.cables());
    row.Add("power_watts", candidate.bill.watts);
    row.Add("cost", candidate.bill.cost);
  }
  if (!feasible) {
    row.Add("reason", candidate.score.failure);
    return row;
  }
  for (const auto& [key, figure] : candidate.score.figures.members()) row.Add(key, figure);
  row.Add("slowdown", candidate.slowdown);
  row.Add("basis", evidence::kBases[candidate.score.basis]);
  return row;
}

// The GPUs of the smallest fabric, so that each runs the same job.
int CommonGpus(const std::vector<Candidate>& candidates, std::vector<std::string>& warnings) {
  std::vector<int> counts;
  for (const Candidate& candidate : candidates) {
    if (candidate.graph) counts.push_back(candidate.graph->gpus());
  }
  if (counts.empty()) return 0;
  const auto [fewest, most] = std::ranges::minmax(counts);
  if (fewest != most) {
    warnings.push_back(
        fmt::format("The fabrics differ in size, so the workload takes {} of each.", Counted(fewest, "GPU")));
  }
  return fewest;
}

Answer Compare(const Args& args, const Context& context) {
  Answer answer;
  const hardware::System system = LoadSystem(args, context);
  const Shop shop(args, context);
  std::vector<Candidate> candidates = Candidates(args, context, system, shop, answer.warnings);
  const int gpus = CommonGpus(candidates, answer.warnings);
  const FabricWorkload workload =
      ReadFabricWorkload(args, context, system, static_cast<int>(candidates.size()), answer.warnings);
  if (candidates.size() == 1) {
    answer.warnings.emplace_back(
        "There is only one fabric to compare. List several with --oversubscription 1,2,3, --topology or --fabric.");
  }
  bool priced = true;
  for (Candidate& candidate : candidates) {
    if (context.progress && args.Given("model")) {
      context.progress("Planning on each fabric",
                       static_cast<double>(&candidate - candidates.data()) / static_cast<double>(candidates.size()));
    }
    if (!candidate.graph) continue;
    candidate.parts = CountParts(*candidate.graph);
    candidate.bill = shop.Price(*candidate.graph);
    candidate.score = workload.run(*candidate.graph, gpus);
    priced = priced && candidate.bill.cost;
  }
  SetSlowdowns(candidates);
  const auto allowed = args.Get<double>("max-slowdown");
  const Candidate* cheapest = Cheapest(candidates, allowed, priced);
  answer.negative = cheapest == nullptr;
  answer.result = Value::Object(
      {{"gpus", gpus},
       {"system", system.name},
       {"workload", workload.description},
       {"max_slowdown", allowed},
       {"ranked_by", priced ? "cost" : "parts"},
       {"currency", CurrencyJson(shop.catalogue.currency)},
       {"cheapest", cheapest != nullptr ? Value(cheapest->name) : Value()},
       {"designs", Value::Array(candidates, [&](const Candidate& c) { return CandidateJson(c, &c == cheapest); })}});
  return answer;
}

}  // namespace

Command FabricCompareCommand() {
  const std::vector<Option> own = {
      {.name = "fabric",
       .type = Type::kInput,
       .help = "A fabric file to compare; repeat it for more",
       .list = true,
       .takes = {FileKind::kFabric}},
      {"max-slowdown", Type::kNumber, "How much slower than the fastest the cheapest may be, such as 10%", "10%", 0,
       1000}};
  return {"fabric compare",
          "Set fabrics side by side for one workload, and mark the cheapest that is fast enough",
          Concatenated({DesignOptions(/*several=*/true), own, FabricSystemOptions(), FabricWorkloadOptions()}),
          {"podplan fabric compare --topology rail --gpus 512 --oversubscription 1,2,4",
           "podplan fabric compare --topology rail,rail-only --gpus 512 --routing ecmp",
           "podplan fabric compare --gpus 1024 --oversubscription 1,3,7 --model Qwen/Qwen3-32B --global-batch 1024"},
          Compare,
          {"topology", "gpus", "oversubscription", "fabric", "collective", "size", "model", "fail"}};
}

}  // namespace podplan::commands
