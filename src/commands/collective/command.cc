#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "collective/communicator.h"
#include "collective/crossover.h"
#include "collective/execute.h"
#include "collective/ideal.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "io/data.h"

namespace podplan::commands {
namespace {

using collective::Algorithm;
using collective::Cost;
using collective::Op;

constexpr std::size_t kMostTracedRanks = 64;

// The ways of running one collective that are being compared, cheapest or chosen first for any size.
struct Menu {
  std::function<std::vector<Cost>(Bytes)> costs;
  evidence::Basis basis = evidence::Basis::kIdeal;
  evidence::Spread spread;
};

// The system, unless a link is given in its place.
std::optional<hardware::System> SystemUnlessLink(const Args& args, const Context& context) {
  if (args.Given("latency") || args.Given("bandwidth")) {
    for (const char* other : {"system", "set", "library", "per-node"}) {
      args.Exclude(other, args.Given("latency") ? "latency" : "bandwidth");
    }
    return std::nullopt;
  }
  if (!args.Given("system")) throw InputError("--system", "is needed", "Or give a link's --latency and --bandwidth");
  hardware::System system = LoadSystem(args, context);
  if (args.Find<int>("per-node") > system.gpus_per_node) {
    throw InputError("--per-node", fmt::format("a node of {} has only {} GPUs", system.name, system.gpus_per_node));
  }
  return system;
}

// The textbook's names, then those that only libraries have.
std::vector<std::string> AlgorithmNames() {
  std::vector<std::string> names = collective::kAlgorithms.All();
  names.insert(names.end(), collective::kLibraryAlgorithms.begin(), collective::kLibraryAlgorithms.end());
  return names;
}

bool Holds(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// Each algorithm in `names` that can take `size`, with its fastest protocol.
std::vector<Cost> CalibratedCosts(const collective::Communicator& ranks, Op op, const std::vector<std::string>& names,
                                  Bytes size) {
  std::vector<Cost> choices = ranks.Choices(op, size);
  std::ranges::stable_sort(choices, {}, &Cost::time);
  std::vector<Cost> costs;
  for (const std::string& name : names) {
    const auto fastest = std::ranges::find(choices, name, &Cost::algorithm);
    if (fastest != choices.end()) costs.push_back(*fastest);
  }
  return costs;
}

// Empty, with a warning, if the request needs an algorithm that only the ideal model has.
std::optional<Menu> CalibratedMenu(const Args& args, Op op, const collective::Communicator& ranks,
                                   std::vector<std::string>& warnings) {
  std::vector<std::string> offered;
  for (const Cost& cost : ranks.Choices(op, Bytes(1))) {
    if (!Holds(offered, cost.algorithm)) offered.emplace_back(cost.algorithm);
  }
  const std::vector<std::string> names = args.Given("algorithm") ? args.List<std::string>("algorithm") : offered;
  const auto textbook = [](const std::string& name) { return Holds(collective::kAlgorithms.All(), name); };
  for (const std::string& name : names) {
    if (Holds(offered, name)) continue;
    if (!std::ranges::all_of(names, textbook) || args.Given("library")) {
      throw InputError("--algorithm", fmt::format("the library has no {} for this collective on these ranks", name),
                       "Choose from " + Join(offered, ", "));
    }
    warnings.push_back(
        fmt::format("NCCL has no {} for this collective on these ranks, so the figures are ideal.", name));
    return std::nullopt;
  }
  return Menu{[=](Bytes size) { return CalibratedCosts(ranks, op, names, size); }, ranks.basis(op), ranks.spread(op)};
}

// Those asked for; otherwise the one to trace, or all that apply.
std::vector<Algorithm> TextbookAlgorithms(const Args& args, Op op, collective::Shape shape) {
  std::vector<std::string> usable = collective::kAlgorithms.All();
  const auto parse = [](const std::string& name) { return collective::kAlgorithms.Parse(name, "--algorithm"); };
  std::erase_if(usable, [&](const std::string& name) { return !Applies(op, parse(name), shape); });
  if (args.Given("trace") && !args.Given("algorithm")) return {collective::PlainAlgorithm(op)};
  std::vector<Algorithm> algorithms;
  for (const std::string& name : args.Given("algorithm") ? args.List<std::string>("algorithm") : usable) {
    if (!Holds(collective::kAlgorithms.All(), name)) {
      throw InputError("--algorithm", fmt::format("{} has no ideal form", name), "Choose from " + Join(usable, ", "));
    }
    algorithms.push_back(parse(name));
    if (Applies(op, algorithms.back(), shape)) continue;
    const bool needs_nodes = algorithms.back() == Algorithm::kHierarchical && op != Op::kSendRecv;
    throw InputError("--algorithm",
                     needs_nodes ? "hierarchical needs a --system and ranks that fill two or more of its domains"
                                 : fmt::format("{} has no {} form", collective::kOps[op], name),
                     "Choose from " + Join(usable, ", "));
  }
  return algorithms;
}

Menu IdealMenu(Op op, const std::vector<Algorithm>& algorithms, const collective::Hops& hops) {
  return {[=](Bytes size) {
    std::vector<Cost> costs;
    costs.reserve(algorithms.size());
    for (const Algorithm algorithm : algorithms) costs.push_back(IdealCost(op, algorithm, hops, size));
    return costs;
  }};
}

Value RowJson(const Cost& cost, Bytes size, double bus_factor, evidence::Spread spread) {
  return Value::Object({{"size_bytes", size},
                        {"algorithm", cost.algorithm},
                        {"protocol", cost.protocol.empty() ? Value() : cost.protocol},
                        {"rounds", cost.rounds},
                        {"sent_bytes", cost.sent},
                        {"startup_s", cost.startup},
                        {"transfer_s", cost.transfer},
                        {"time_s", cost.time()},
                        {"time_low_s", cost.time() * spread.low},
                        {"time_high_s", cost.time() * spread.high},
                        {"busbw_bytes_per_s", size / cost.time() * bus_factor},
                        {"dominant", cost.startup >= cost.transfer ? "startup" : "transfer"}});
}

Value TraceJson(const Args& args, Op op, Algorithm algorithm, collective::Shape shape) {
  const std::vector<double> values = args.List<double>("trace");
  if (std::ssize(values) != shape.ranks || values.size() > kMostTracedRanks) {
    throw InputError("--trace", fmt::format("has {} values for {} ranks", values.size(), shape.ranks),
                     fmt::format("Give one value for each rank, for at most {} ranks", kMostTracedRanks));
  }
  return Value::Array(Trace(op, MakeSchedule(op, algorithm, shape), values), [](const collective::Arrival& hop) {
    return Value::Object({{"round", hop.round},
                          {"from", hop.round == 0 ? Value() : hop.from},
                          {"rank", hop.rank},
                          {"value", hop.value},
                          {"action", hop.round == 0 ? "start"
                                     : hop.reduced  ? "add"
                                                    : "copy"}});
  });
}

// With --algorithm, a row for each one named. Otherwise a row for the best, with the rest as alternatives.
void AddRows(const Args& args, const Menu& menu, double bus_factor, Value& result) {
  Value rows = Value::Array();
  Value alternatives = Value::Array();
  for (const Bytes size : args.List<Bytes>("size")) {
    std::vector<Cost> costs = menu.costs(size);
    if (costs.size() < args.List<std::string>("algorithm").size()) {
      throw InputError("--size", fmt::format("{} is more than the engine's own all-reduce takes", Format(size)),
                       "Ask for smaller sizes, or leave --algorithm out");
    }
    if (!args.Given("algorithm")) std::ranges::stable_sort(costs, {}, &Cost::time);
    for (const Cost& cost : costs) {
      const bool listed = args.Given("algorithm") || &cost == costs.data();
      (listed ? rows : alternatives).Append(RowJson(cost, size, bus_factor, menu.spread));
    }
  }
  result.Add("rows", std::move(rows));
  result.Add("alternatives", std::move(alternatives));
}

Value CrossoversJson(const Menu& menu) {
  const auto best = [&](Bytes size) {
    const std::vector<Cost> costs = menu.costs(size);
    if (costs.empty()) return std::string("none");
    const Cost cost = std::ranges::min(costs, {}, &Cost::time);
    return fmt::format("{}{}{}", cost.algorithm, cost.protocol.empty() ? "" : " ", cost.protocol);
  };
  return Value::Array(collective::FindCrossovers(best), [](const collective::Crossover& at) {
    return Value::Object({{"size_bytes", at.size}, {"below", at.below}, {"above", at.above}});
  });
}

Answer RunCollective(const Args& args, const Context& context) {
  const Op op = args.Get("op", collective::kOps);
  const collective::Group group{.ranks = args.Get<int>("ranks"), .per_node = args.Find<int>("per-node").value_or(0)};
  const std::optional<hardware::System> system = SystemUnlessLink(args, context);
  const collective::Hops hops =
      system ? HopsOf(*system, group)
             : collective::Hops{{group.ranks, args.Get<Bandwidth>("bandwidth"), args.Get<Seconds>("latency")}};
  args.Exclude("library", "ideal");
  args.Exclude("library", "trace");

  std::vector<std::string> warnings;
  std::optional<Menu> menu;
  if (system && !args.Flag("ideal") && !args.Given("trace")) {
    const collective::Communicator ranks(*system, group, args.Get("library", collective::kLibraries),
                                         &io::Calibration("collective"));
    menu = CalibratedMenu(args, op, ranks, warnings);
  }
  const bool calibrated = menu.has_value();
  if (!menu) menu = IdealMenu(op, TextbookAlgorithms(args, op, ShapeOf(hops)), hops);

  Value result = Value::Object({{"collective", collective::kOps[op]},
                                {"ranks", group.ranks},
                                {"system", system ? Value(system->name) : Value()},
                                {"library", calibrated ? Value(args.Get<std::string>("library")) : Value()},
                                {"basis", evidence::kBases[menu->basis]}});
  AddRows(args, *menu, BusFactor(op, group.ranks), result);
  result.Add("crossovers", CrossoversJson(*menu));
  if (args.Given("trace")) {
    const Algorithm traced = TextbookAlgorithms(args, op, ShapeOf(hops)).front();
    result.Add("trace_algorithm", collective::kAlgorithms[traced]);
    result.Add("trace", TraceJson(args, op, traced, ShapeOf(hops)));
  }
  return {std::move(result), std::move(warnings)};
}

}  // namespace

std::vector<Command> CollectiveCommands() {
  return {{
      .name = "collective",
      .summary = "Price a collective: its rounds, its bytes, and which algorithm wins",
      .options =
          {{.name = "op",
            .type = Type::kChoice,
            .help = "The collective",
            .choices = collective::kOps.All(),
            .required = true,
            .positional = true},
           {.name = "ranks", .type = Type::kInteger, .help = "GPUs taking part", .most = kMostGpus, .required = true},
           {.name = "size",
            .type = Type::kBytes,
            .help = "Sizes, as in the size column of nccl-tests",
            .fallback = "1KiB,32KiB,1MiB,32MiB,1GiB",
            .list = true},
           SystemOption(false),
           SetOption(),
           {.name = "per-node", .type = Type::kInteger, .help = "GPUs used on each node; by default all", .most = 4096},
           {.name = "library",
            .type = Type::kChoice,
            .help = "NCCL, or a serving engine with its own all-reduce",
            .fallback = "nccl",
            .choices = collective::kLibraries.All()},
           {.name = "latency",
            .type = Type::kTime,
            .help = "Of one round; in place of a system, and ideal",
            .least = 0},
           {.name = "bandwidth", .type = Type::kBandwidth, .help = "Of one rank, per direction; with --latency"},
           {.name = "algorithm",
            .type = Type::kChoice,
            .help = "Algorithms to compare; by default the best",
            .choices = AlgorithmNames(),
            .list = true},
           {.name = "trace",
            .type = Type::kNumber,
            .help = "A value for each rank; follows chunk 0 round by round, in the ideal model",
            .least = -1e15,
            .most = 1e15,
            .list = true},
           IdealOption()},
      .examples = {"podplan collective all_reduce --ranks 16 --system hgx-h100",
                   "podplan collective all_reduce --ranks 8 --size 16KiB,1MiB --system hgx-h100 --library vllm",
                   "podplan collective all_reduce --ranks 8 --size 10KiB --algorithm ring,tree --latency 0.822us "
                   "--bandwidth 450GB/s",
                   "podplan collective all_reduce --ranks 4 --size 16B --system hgx-h100 --ideal --algorithm ring "
                   "--trace 1,10,100,1000"},
      .run = RunCollective,
  }};
}

}  // namespace podplan::commands
