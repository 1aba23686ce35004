#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/quantity.h"
#include "commands/collective/view.h"
#include "commands/families.h"
#include "commands/inputs.h"

namespace podplan::commands {
namespace {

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

collective::Question ReadQuestion(const Args& args, const Context& context) {
  collective::Question question{
      .op = args.Get("op", collective::kOps),
      .group = {.ranks = args.Get<int>("ranks"), .per_node = args.Find<int>("per-node").value_or(0)},
      .system = SystemUnlessLink(args, context),
      .constants = ConstantsUnlessIdeal(args, "collective"),
      .sizes = args.List<Bytes>("size"),
      .trace = args.List<double>("trace")};
  for (const std::string& name : args.List<std::string>("algorithm")) {
    if (std::ranges::count(question.algorithms, name) == 0) question.algorithms.push_back(name);
  }
  question.hops =
      question.system
          ? HopsOf(*question.system, question.group)
          : collective::Hops{{question.group.ranks, args.Get<Bandwidth>("bandwidth"), args.Get<Seconds>("latency")}};
  args.Exclude("library", "ideal");
  args.Exclude("library", "trace");
  if (args.Given("library")) question.library = args.Get("library", collective::kLibraries);
  return question;
}

Answer RunCollective(const Args& args, const Context& context) {
  const collective::Question question = ReadQuestion(args, context);
  const collective::Comparison comparison = Compare(question);
  return {.result = CollectiveJson(question, comparison),
          .warnings = comparison.warnings,
          .report = CollectiveView(question, comparison)};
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
            .list = true,
            .implied_unit = "iB"},
           SystemOption(false),
           SetOption(),
           FabricOption(),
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
            .choices = collective::AlgorithmNames(),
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
      .featured = {"system", "size", "library", "set"},
  }};
}

}  // namespace podplan::commands
