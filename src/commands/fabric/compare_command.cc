#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "commands/fabric/inputs.h"
#include "commands/fabric/job_inputs.h"
#include "commands/fabric/views.h"
#include "commands/inputs.h"
#include "io/fabric/fabric_file.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kMostFabrics = 64;

using plan::FabricEntry;

void Keep(std::vector<FabricEntry>& candidates, FabricEntry candidate, std::string_view where) {
  candidates.push_back(std::move(candidate));
  std::int64_t cables = 0;
  for (const FabricEntry& entry : candidates) cables += entry.graph ? entry.graph->cables() : 0;
  if (cables > fabric::kMostCables) {
    throw InputError(where, "these fabrics together pass the limit of " + Counted(fabric::kMostCables, "cable"),
                     "Compare fewer at a time");
  }
}

std::string DesignName(fabric::Topology topology, std::optional<double> taper) {
  return fmt::format("{}{}", fabric::kTopologies[topology], taper ? " " + FormatNumber(*taper) + ":1" : "");
}

// Each topology at each taper. A taper that changes nothing adds no design.
void AddDesigns(std::vector<FabricEntry>& candidates, const Args& args, const Context& context,
                const hardware::System& system, const Shop& shop, std::vector<std::string>& warnings) {
  RefuseUnusedDesignOptions(args);
  for (const std::string& name : args.List<std::string>("topology")) {
    const fabric::Topology topology = fabric::kTopologies.Parse(name, "--topology");
    for (const double taper : args.List<double>("oversubscription")) {
      const fabric::DesignRequest request = ReadDesignRequest(args, context, system, shop, topology, taper);
      auto outcome = MakeDesign(request);
      FabricEntry candidate{DesignName(topology, request.leaf_taper)};
      if (auto* design = std::get_if<fabric::Design>(&outcome)) {
        WarnOfUnusedTapers(request, *design, warnings);
        if (design->tapers.empty()) candidate.name = DesignName(topology, std::nullopt);
        design->graph.name = candidate.name;
        candidate.graph = std::move(design->graph);
      } else {
        candidate.impossible = std::get<fabric::Impossible>(outcome).reason;
      }
      if (std::ranges::count(candidates, candidate.name, &FabricEntry::name) == 0) {
        Keep(candidates, std::move(candidate), "--gpus");
      }
    }
  }
}

std::vector<FabricEntry> Candidates(const Args& args, const Context& context, const hardware::System& system,
                                    const Shop& shop, std::vector<std::string>& warnings) {
  const std::vector<std::string> paths = args.List<std::string>("fabric");
  const std::size_t count =
      paths.size() + args.List<std::string>("topology").size() * args.List<double>("oversubscription").size();
  if (count > kMostFabrics) {
    throw InputError("--oversubscription", "this is more than the limit of " + Counted(kMostFabrics, "fabric"));
  }
  context.LimitWork(static_cast<double>(count) * args.Find<int>("gpus").value_or(0), 1 << 21, "GPUs in all", "--gpus");
  std::vector<FabricEntry> candidates;
  candidates.reserve(count);
  for (const std::string& path : paths) Keep(candidates, {path, io::LoadFabric(path, context.files)}, "--fabric");
  const auto asks_for_design = [&](const Option& option) {
    return option.name != "catalogue" && option.name != "switch" && args.Given(option.name);
  };
  if (paths.empty() || std::ranges::any_of(DesignOptions(/*several=*/true), asks_for_design)) {
    AddDesigns(candidates, args, context, system, shop, warnings);
  }
  return candidates;
}

// The GPUs of the smallest fabric, so that each runs the same job.
int CommonGpus(const std::vector<FabricEntry>& candidates, std::vector<std::string>& warnings) {
  std::vector<int> counts;
  for (const FabricEntry& candidate : candidates) {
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

// Those of a simulation that a model's job has no use for.
std::vector<Option> CollectiveOnlyOptions() {
  return Except(TrafficOptions(""), {{"routing"}, {"placement"}, {"fail"}, {"fail-cables"}, {"seed"}, {"ideal"}});
}

// --model asks for serving or training, and otherwise the workload is collectives.
void ReadWorkload(const Args& args, const Context& context, FabricComparison& result,
                  std::vector<std::string>& warnings) {
  result.cases.routing = args.Get("routing", simulate::kRoutings);
  result.damaged = args.Given("fail") || args.Given("fail-cables");
  if (!args.Given("model") || args.Given("placement") || result.damaged) {
    result.cases.only = args.Find("placement", simulate::kPlacements).value_or(simulate::Placement::kPacked);
  }
  if (!args.Given("model")) {
    RefuseGiven(args, ModelJobOptions(/*with_needs=*/false), "needs a model", "Add --model");
    result.traffic = ReadTraffic(args);
    result.copies = args.Get<int>("jobs");
    return;
  }
  RefuseGiven(args, CollectiveOnlyOptions(), "applies to collectives, not to a model's job", "Leave out it or --model");
  if (args.Given("seed") && !args.Given("fail-cables")) {
    throw InputError("--seed", "has nothing to vary in a model's job", "Add --fail-cables");
  }
  result.job = ReadModelJob(args, context, warnings);
}

// Each collective runs by itself, as --jobs copies. `fabrics` like this one count towards the limit on work.
std::vector<plan::Trial> CollectiveTrials(const Args& args, const Context& context, const hardware::System& system,
                                          const fabric::Graph& whole, const FabricComparison& asked, int fabrics) {
  RequireSimulable(whole);
  const fabric::Graph graph = Damaged(args, whole);
  const simulate::Network network(graph, LinkModelsOf(args, system, graph));
  std::vector<plan::Trial> trials;
  for (const Traffic& entry : asked.traffic) {
    const bool repeated = std::ranges::count(trials, entry.Name(), &plan::Trial::name) > 0;
    plan::Trial trial{repeated ? fmt::format("{} ({})", entry.Name(), trials.size() + 1) : entry.Name()};
    const simulate::Simulation run = RunJobs(args, context, network, PlaceTraffic(args, whole, asked.gpus, {entry}),
                                             fmt::format("Simulating {} on {}", trial.name, graph.name),
                                             fabrics * static_cast<int>(asked.traffic.size()));
    if (run.unreachable) return {{trial.name, {{.obstacle = NoRoute(graph, *run.unreachable)}}}};
    trial.figures.score = 1 / run.time.value();
    trial.figures.basis = SimulationBasis(args);
    trials.push_back(std::move(trial));
  }
  return trials;
}

Value TrialJson(const plan::Trial& trial) {
  const plan::JobFigures& figures = trial.figures;
  Value json = Value::Object({{"name", trial.name},
                              {"feasible", figures.works()},
                              {"failed_switch", figures.failed_switch.empty() ? Value() : Value(figures.failed_switch)},
                              {"slowdown", trial.slowdown}});
  if (figures.works()) {
    AddJobFigures(json, figures);
  } else {
    json.Add("reason", figures.obstacle);
  }
  return json;
}

Value EntryJson(const FabricEntry& entry, bool of_model, bool cheapest) {
  const bool feasible = !entry.trials.empty() && entry.trials.front().figures.works();
  Value row = Value::Object({{"name", entry.name}, {"feasible", feasible}, {"cheapest", cheapest}});
  if (entry.graph) {
    row.Add("switches", entry.parts.switches);
    row.Add("links", entry.parts.cables());
    row.Add("power_watts", entry.bill.watts);
    row.Add("cost", entry.bill.cost);
  }
  if (!entry.slowdown) row.Add("reason", entry.Obstacle());
  if (!feasible) return row;
  if (of_model) {
    AddJobFigures(row, entry.trials.front().figures);
    row.Add("cases", Value::Array(entry.trials, TrialJson));
  } else {
    row.Add("times_s", Value::Array(entry.trials, [](const plan::Trial& trial) { return 1 / trial.figures.score; }));
  }
  row.Add("slowdown", entry.slowdown);
  row.Add("basis", evidence::kBases[entry.trials.front().figures.basis]);
  return row;
}

Value WorkloadJson(const FabricComparison& result) {
  Value json = Value::Object({{"kind", !result.job ? "collectives" : IsServing(*result.job) ? "serve" : "train"}});
  if (result.job) {
    json.Add("model", ModelOf(*result.job).name);
  } else {
    json.Add("collectives", Value::Array(result.traffic, [](const Traffic& entry) {
               return Value::Object({{"collective", collective::kOps[entry.op]}, {"size_bytes", entry.size}});
             }));
    json.Add("jobs", result.copies);
  }
  json.Add("routing", simulate::kRoutings[result.cases.routing]);
  json.Add("placement", result.cases.only ? Value(simulate::kPlacements[*result.cases.only]) : Value());
  return json;
}

Value ComparisonJson(const FabricComparison& result) {
  const plan::FabricChoice& choice = result.choice;
  const FabricEntry* cheapest = choice.cheapest ? &choice.fabrics[*choice.cheapest] : nullptr;
  const auto entry_json = [&](const FabricEntry& entry) {
    return EntryJson(entry, result.job.has_value(), &entry == cheapest);
  };
  return Value::Object({{"gpus", result.gpus},
                        {"system", result.system},
                        {"workload", WorkloadJson(result)},
                        {"max_slowdown", result.most_slowdown},
                        {"ranked_by", choice.priced ? "cost" : "parts"},
                        {"currency", CurrencyJson(result.currency)},
                        {"cheapest", cheapest != nullptr ? Value(cheapest->name) : Value()},
                        {"designs", Value::Array(choice.fabrics, entry_json)}});
}

void WarnOfWeakChoice(const FabricComparison& result, std::vector<std::string>& warnings) {
  const plan::FabricChoice& choice = result.choice;
  if (choice.fabrics.size() == 1) {
    warnings.emplace_back(
        "There is only one fabric to compare. List several with --oversubscription 1,2,3, --topology or --fabric.");
  }
  if (!choice.cheapest || result.cases.only) return;
  for (const std::string& name : choice.hopeless) {
    warnings.push_back(fmt::format("The job runs on none of these fabrics in the {} case.", name));
  }
  if (const FabricEntry& entry = choice.fabrics[*choice.cheapest]; entry.parts.switches == 1) {
    warnings.push_back(fmt::format("{} is one switch, so its failure stops all traffic between nodes.", entry.name));
  }
}

Answer Compare(const Args& args, const Context& context) {
  Answer answer;
  const hardware::System system = LoadBareSystem(args, context);
  const Shop shop(args, context);
  std::vector<FabricEntry> fabrics = Candidates(args, context, system, shop, answer.warnings);
  const int count = static_cast<int>(fabrics.size());
  FabricComparison result{.system = system.name,
                          .gpus = CommonGpus(fabrics, answer.warnings),
                          .currency = shop.catalogue.currency,
                          .most_slowdown = args.Get<double>("max-slowdown")};
  ReadWorkload(args, context, result, answer.warnings);
  if (result.job) context.LimitWork(count, 16, "fabrics", "--model");
  for (int index = 0; index < count; ++index) {
    FabricEntry& entry = fabrics[index];
    if (context.progress && result.job) context.progress("Planning on each fabric", 1.0 * index / count);
    if (!entry.graph) continue;
    entry.parts = CountParts(*entry.graph);
    entry.bill = shop.Price(*entry.graph);
    entry.trials = result.job ? ModelTrials(*result.job, system, Damaged(args, *entry.graph), result.gpus, result.cases)
                              : CollectiveTrials(args, context, system, *entry.graph, result, count);
  }
  result.choice = ChooseFabric(std::move(fabrics), result.most_slowdown);
  WarnOfWeakChoice(result, answer.warnings);
  answer.negative = !result.choice.cheapest;
  answer.result = ComparisonJson(result);
  answer.report = ComparisonView(result);
  return answer;
}

}  // namespace

Command FabricCompareCommand() {
  Option model = ModelOption(/*required=*/false);
  model.help = "Compare by serving this model or, with --global-batch, by training it";
  const std::vector<Option> own = {
      {.name = "fabric",
       .type = Type::kInput,
       .help = "A fabric file to compare; repeat it for more",
       .list = true,
       .takes = {FileKind::kFabric}},
      {"max-slowdown", Type::kShare, "How much slower than the fastest the cheapest may be, such as 10%", "10%", 0,
       1000},
      model};
  std::vector<Option> traffic = TrafficOptions("all_reduce,all_to_all");
  Option& placement = *std::ranges::find(traffic, "placement", &Option::name);
  placement.fallback.clear();
  placement.help += "; by default packed, and for a model also scattered and with the worst switch failed";
  return {"fabric compare",
          "Set fabrics side by side for one workload, and mark the cheapest that is fast enough",
          Concatenated({own, FabricSystemOptions(), DesignOptions(/*several=*/true), traffic,
                        ModelJobOptions(/*with_needs=*/false)}),
          {"podplan fabric compare --topology rail --gpus 512 --oversubscription 1,2,4",
           "podplan fabric compare --topology rail,rail-only --gpus 512 --routing ecmp",
           "podplan fabric compare --gpus 1024 --oversubscription 1,3,7 --model Qwen/Qwen3-32B --global-batch 1024"},
          Compare,
          {"topology", "gpus", "oversubscription", "fabric", "collective", "model", "global-batch", "tpot", "placement",
           "fail"}};
}

}  // namespace podplan::commands
