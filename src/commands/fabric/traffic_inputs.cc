#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/fabric/inputs.h"
#include "commands/inputs.h"
#include "commands/serve/job.h"
#include "fabric/failures.h"

namespace podplan::commands {
namespace {

using collective::Algorithm;

constexpr int kMostJobs = 256;
constexpr double kMostFlowsAlone = 2.7e8;
constexpr double kMostFlowsTogether = 9e6;
constexpr double kMostJobsTimesRanks = 1 << 23;   // Each job's rounds have the solver go through all the others' flows.
constexpr double kFlowsOfOneWithoutSwitches = 4;  // For its longer path.
constexpr std::int64_t kMostCablesSimulated = 1 << 22;

// A list has one value for all collectives, or one for each.
template <typename T>
std::optional<T> EntryOf(const Args& args, const std::string& name, std::size_t index, std::size_t count) {
  const std::vector<T> list = args.List<T>(name);
  if (list.empty()) return std::nullopt;
  if (list.size() != 1 && list.size() != count) {
    throw InputError("--" + name, fmt::format("has {} values where another list has {}", list.size(), count),
                     "Give one value, or one for each");
  }
  return list[list.size() == 1 ? 0 : index];
}

// The ranks of each job, in order.
std::vector<int> ShareGpus(const std::vector<Traffic>& traffic, int gpus, int domain) {
  std::int64_t wanted = 0;
  const int even = gpus / static_cast<int>(traffic.size());
  std::vector<int> ranks;
  for (const Traffic& entry : traffic) {
    const bool whole_domains = traffic.size() > 1 && even > domain;
    ranks.push_back(entry.ranks.value_or(std::max(2, whole_domains ? even - even % domain : even)));
    wanted += ranks.back();
  }
  if (wanted > gpus) {
    throw InputError(traffic.front().ranks ? "--ranks" : "--jobs",
                     fmt::format("{} {} {}, and the fabric has {}", Counted(static_cast<double>(ranks.size()), "job"),
                                 ranks.size() == 1 ? "needs" : "need", Counted(static_cast<double>(wanted), "GPU"),
                                 FormatNumber(gpus)));
  }
  return ranks;
}

void RequireSchedule(const simulate::Job& job) {
  if (Applies(job.op, job.algorithm, job.shape())) return;
  std::vector<std::string> others;
  for (const std::string& name : collective::kAlgorithms.All()) {
    if (Applies(job.op, collective::kAlgorithms.Parse(name, name), job.shape())) others.push_back(name);
  }
  const bool no_domains = job.algorithm == Algorithm::kHierarchical && job.op != collective::Op::kSendRecv;
  throw InputError(
      "--algorithm",
      no_domains ? "hierarchical needs ranks that fill two or more scale-up domains"
                 : fmt::format("there is no {} {}", collective::kAlgorithms[job.algorithm], collective::kOps[job.op]),
      "Choose from " + Join(others, ", "));
}

// From the system's nearest level of that kind that joins `gpus`, or else its farthest.
simulate::LinkModel ModelOf(const hardware::System& system, bool scale_up, int gpus,
                            const evidence::Constants* constants) {
  const hardware::Level* level = nullptr;
  for (const hardware::Level& each : system.levels) {
    if (each.scale_up() == scale_up && (level == nullptr || level->gpus < gpus)) level = &each;
  }
  if (level == nullptr) {
    throw InputError(
        "--system",
        fmt::format("{} has no {} level to give the latency", system.name, scale_up ? "scale-up" : "network"),
        "Choose a system with one");
  }
  const std::string_view link = scale_up ? hardware::kLinks[level->link] : "network";
  return {constants != nullptr ? constants->Get(link, "efficiency") : 1, level->latency, level->hop_latency};
}

}  // namespace

std::string Traffic::Name() const { return fmt::format("{} of {}", collective::kOps[op], Format(size)); }

std::vector<Option> TrafficOptions(const std::string& collectives) {
  const auto choice = [](const char* name, const char* help, const std::string& fallback, const auto& names,
                         bool list) {
    return Option{
        .name = name, .type = Type::kChoice, .help = help, .fallback = fallback, .choices = names.All(), .list = list};
  };
  return InGroup(
      "Traffic",
      {choice("collective", "Collectives to run", collectives, collective::kOps, true),
       {.name = "size",
        .type = Type::kBytes,
        .help = "Size of each, as nccl-tests counts it",
        .fallback = "1GiB",
        .list = true,
        .implied_unit = "iB"},
       choice("algorithm", "Algorithm of each; by default the one whose traffic is most like a library's", "",
              collective::kAlgorithms, true),
       {.name = "ranks",
        .type = Type::kInteger,
        .help = "Ranks of each; by default the jobs share all the GPUs",
        .least = 2,
        .most = kMostGpus,
        .list = true},
       {"jobs", Type::kInteger, "Copies of each collective that run at once, on separate GPUs", "1", 1, kMostJobs},
       choice("routing", "Spray over every shortest path, or hash each flow onto one", "spray", simulate::kRoutings,
              false),
       choice("placement", "Give jobs neighbouring nodes, or shuffled ones", "packed", simulate::kPlacements, false),
       {.name = "fail",
        .help = "Take out switches (spine[0-1]), a GPU's cables (node3/2) or one cable (leaf0:spine1)",
        .list = true},
       {"fail-cables", Type::kInteger, "Take out this many cables between switches, at random", "", 0},
       {"seed", Type::kInteger, "Seed for ecmp, scattered and --fail-cables", "1", 0},
       IdealOption()});
}

std::vector<Traffic> ReadTraffic(const Args& args) {
  if (args.Given("seed") && !args.Given("fail-cables") && args.Get<std::string>("routing") != "ecmp" &&
      args.Find<std::string>("placement") != "scattered") {
    throw InputError("--seed", "has nothing to vary", "Add --routing ecmp, --placement scattered or --fail-cables");
  }
  const std::size_t count = std::max({args.List<std::string>("collective").size(), args.List<Bytes>("size").size(),
                                      args.List<std::string>("algorithm").size(), args.List<int>("ranks").size()});
  if (count * args.Get<int>("jobs") > kMostJobs) {
    throw InputError("--jobs", "this is more than the limit of " + Counted(kMostJobs, "job"));
  }
  std::vector<Traffic> traffic;
  for (std::size_t index = 0; index < count; ++index) {
    Traffic entry{.op = collective::kOps.Parse(*EntryOf<std::string>(args, "collective", index, count), "--collective"),
                  .size = *EntryOf<Bytes>(args, "size", index, count),
                  .ranks = EntryOf<int>(args, "ranks", index, count)};
    if (const auto name = EntryOf<std::string>(args, "algorithm", index, count)) {
      entry.algorithm = collective::kAlgorithms.Parse(*name, "--algorithm");
    }
    traffic.push_back(entry);
  }
  return traffic;
}

void RequireSimulable(const fabric::Graph& graph) {
  if (const std::int64_t cables = graph.cables(); cables > kMostCablesSimulated) {
    throw InputError(graph.name,
                     fmt::format("has {}, and the limit for a simulation is {}",
                                 Counted(static_cast<double>(cables), "cable"), FormatNumber(kMostCablesSimulated)));
  }
}

fabric::Graph Damaged(const Args& args, fabric::Graph graph) {
  graph = WithFailures(std::move(graph), args.List<std::string>("fail"), "--fail");
  if (!args.Given("fail-cables")) return graph;
  return WithRandomFailures(std::move(graph), args.Get<int>("fail-cables"), args.Get<int>("seed"), "--fail-cables");
}

std::vector<simulate::Job> PlaceTraffic(const Args& args, const fabric::Graph& graph, int gpus,
                                        const std::vector<Traffic>& traffic) {
  std::vector<Traffic> copies;
  for (const Traffic& entry : traffic) copies.insert(copies.end(), args.Get<int>("jobs"), entry);
  std::vector<simulate::Job> jobs = PlaceJobs(
      graph, ShareGpus(copies, gpus, graph.scale_up ? graph.scale_up->gpus : 1),
      args.Find("placement", simulate::kPlacements).value_or(simulate::Placement::kPacked), args.Get<int>("seed"));
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    simulate::Job& job = jobs[index];
    job.op = copies[index].op;
    job.size = copies[index].size;
    if (const std::optional<Algorithm> asked = copies[index].algorithm) {
      job.algorithm = *asked;
    } else {
      ChooseAlgorithm(job, graph);
    }
    RequireSchedule(job);
  }
  return jobs;
}

simulate::LinkModels LinkModelsOf(const Args& args, const hardware::System& system, const fabric::Graph& graph) {
  const evidence::Constants* constants = ConstantsUnlessIdeal(args, "collective");
  simulate::LinkModels models{.fabric = ModelOf(system, graph.is_scale_up(), /*gpus=*/0, constants)};
  if (graph.scale_up) models.scale_up = ModelOf(system, /*scale_up=*/true, graph.scale_up->gpus, constants);
  return models;
}

simulate::Simulation RunJobs(const Args& args, const Context& context, const simulate::Network& network,
                             const std::vector<simulate::Job>& jobs, const std::string& task, int runs) {
  double flows = 0;
  double ranks = 0;
  for (const simulate::Job& job : jobs) {
    flows += CountFlows(job) * (network.graph().switches.empty() && job.torus.empty() ? kFlowsOfOneWithoutSwitches : 1);
    ranks += job.shape().ranks;
  }
  if (ranks * static_cast<double>(jobs.size()) > kMostJobsTimesRanks) {
    throw InputError(
        "--jobs", fmt::format("the jobs times all their ranks pass the limit of {}", FormatNumber(kMostJobsTimesRanks)),
        "Use fewer jobs or ranks");
  }
  const bool alone = jobs.size() == 1;
  if (const double most = alone ? kMostFlowsAlone : kMostFlowsTogether; flows > most) {
    throw InputError("--ranks",
                     fmt::format("this needs {} flows, and the limit for {} is {}", FormatNumber(flows),
                                 alone ? "one job" : "several jobs", FormatNumber(most)),
                     "Use fewer ranks, or an --algorithm with fewer flows");
  }
  context.LimitWork(runs * flows, alone ? 6e7 : 1e6, "flows", "--ranks");
  context.LimitWork(runs * (network.cable_arcs() / 2.0), 2e6, "cables", "--ranks");
  simulate::Options options{args.Get("routing", simulate::kRoutings),
                            static_cast<std::uint64_t>(args.Get<int>("seed"))};
  if (context.progress) options.progress = [&](double done) { context.progress(task, done); };
  return Simulate(network, jobs, options);
}

evidence::Basis SimulationBasis(const Args& args) {
  return args.Flag("ideal") ? evidence::Basis::kIdeal : evidence::Basis::kExtrapolated;
}

std::string NoRoute(const fabric::Graph& graph, const simulate::Flow& flow) {
  return fmt::format("there is no route from {} to {}", graph.NameOf(flow.from), graph.NameOf(flow.to));
}

}  // namespace podplan::commands
