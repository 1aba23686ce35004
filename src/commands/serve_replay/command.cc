#include "commands/serve_replay/command.h"

#include <fmt/core.h>

#include <algorithm>
#include <istream>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/inputs.h"
#include "commands/plan_view.h"
#include "commands/serve/job.h"
#include "commands/serve/launch.h"
#include "commands/serve_replay/result.h"
#include "io/traffic/traffic_file.h"
#include "plan/replay/deployment.h"

namespace podplan::commands {
namespace {

// Of a host's memory, the share that an offload tier takes unless told otherwise.
constexpr double kUsualHostShare = 0.5;

// As a multiple of the caches on the GPUs.
constexpr double kLeastUsefulTier = 1.5;

// The web page's limit, over all the systems compared.
constexpr double kMostRequestsOnPage = 100'000;

serving::Trace LoadTrace(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  const auto path = args.Get<std::string>("trace");
  const io::TrafficHints hints{args.Find("time-unit", io::kTimeUnits), args.Find<int>("block-tokens")};
  const auto reading = [&](double done) {
    if (context.progress) context.progress("Reading the trace", done);
  };
  serving::Trace trace =
      io::ParseTraffic(*context.files.Open(path), path == "-" ? "standard input" : path, hints, warnings, reading);
  if (args.Given("prefix-hit")) {
    trace.blocks.clear();
    for (serving::Request& request : trace.requests) request.first_block = request.blocks = 0;
  }
  return serving::Faster(std::move(trace), args.Get<double>("speed"));
}

// The aim already has the usual TPOT where none was given.
serving::ReplayTargets ReadReplayTargets(const plan::Aim& aim) {
  serving::ReplayTargets targets{.ttft = {aim.ttft, aim.ttft_p99}, .tpot = {aim.tpot, aim.tpot_p99}};
  if (!targets.ttft.each()) targets.queueing.p99 = plan::kUsualQueueing;
  return targets;
}

std::optional<plan::Offload> ReadOffload(const Args& args, const hardware::System& system,
                                         const serving::Trace& trace) {
  const std::optional<plan::OffloadPlace> place = args.Find("offload", plan::kOffloadPlaces);
  if (!place) {
    for (const std::string name : {"offload-size", "offload-bandwidth"}) {
      if (args.Given(name))
        throw InputError("--" + name, "would have no effect", "Add --offload host or --offload pool");
    }
    return std::nullopt;
  }
  if (trace.blocks.empty()) {
    throw InputError("--offload", "would have no effect unless the trace says what its prompts share",
                     "Use a trace with hash_ids, and leave out --prefix-hit");
  }
  const bool host = place == plan::OffloadPlace::kHost;
  if (host && !system.host && !args.Given("offload-bandwidth")) {
    throw InputError("--offload-bandwidth",
                     fmt::format("is needed, since {} does not describe its hosts", system.name));
  }
  const Bytes size = host && system.host
                         ? args.Find<Bytes>("offload-size").value_or(system.host->memory * kUsualHostShare)
                         : args.Get<Bytes>("offload-size");
  if (host && system.host && size > system.host->memory) {
    throw InputError("--offload-size",
                     fmt::format("is more than the {} of a {} node", Format(system.host->memory), system.name),
                     "Give the size for one node, or add --set host.memory");
  }
  return plan::Offload{*place, size, args.Find<Bandwidth>("offload-bandwidth")};
}

// One for each system.
std::vector<plan::ReplayQuestion> ReadReplayQuestions(const Args& args, const Context& context,
                                                      const serving::Trace& trace, std::vector<std::string>& warnings) {
  plan::ServingQuestion asked = ReadServingQuestion(args, context, warnings);
  const serving::TraceSummary summary = serving::Describe(trace);
  WarnOfLongContext(asked.job.model, summary.longest, warnings);
  plan::ServingJob& job = asked.job;
  job.workload = plan::WorkloadOf(summary, args.Find<double>("prefix-hit").value_or(0));
  job.settings.prefix_caching = !trace.blocks.empty() || job.workload.prefix_hit > 0;
  const serving::Routing usual = serving::UsualRouting(job.settings.prefix_caching);

  std::vector<plan::ReplayQuestion> questions;
  for (const hardware::System& system : LoadSystems(args, context)) {
    job.system = system;
    job.gpus = ReadGpus(args, job, /*open=*/true);
    questions.push_back({.trace = trace,
                         .summary = summary,
                         .job = job,
                         .targets = ReadReplayTargets(asked.aim),
                         .routing = args.Find("router", serving::kRoutings).value_or(usual),
                         .seed = static_cast<std::uint64_t>(args.Get<int>("seed")),
                         .offload = ReadOffload(args, system, trace)});
  }
  return questions;
}

void WarnOfReplay(const TraceResult& result, std::vector<std::string>& warnings) {
  if (const std::vector<std::string>& unmeasured = result.best()->confidence.unmeasured; !unmeasured.empty()) {
    warnings.push_back(UnmeasuredWarning(unmeasured));
  }
  const plan::ReplayQuestion& question = result.question();
  if (!question.offload) return;
  const plan::ServingPlan& plan = result.best()->plan;
  if (const double size = plan::TierOverGpuCaches(question, *result.answer().setup, plan); size < kLeastUsefulTier) {
    warnings.push_back(
        fmt::format("The tier holds only {} times as many tokens as the GPUs before it, and the newest are the "
                    "same in both. Try a larger --offload-size.",
                    FormatNumber(size)));
  }
  if (question.offload->place == plan::OffloadPlace::kPool) {
    warnings.emplace_back(
        "The launch does not set up the pool: that takes a shared store, such as Mooncake or LMCache.");
  } else if ((plan.prefill ? plan.prefill->pool : plan.pool).split.tp > question.job.model.kv_heads()) {
    warnings.emplace_back(
        "The tier holds each prompt's KV once, as a store such as LMCache can. The engine's own host cache, which the "
        "launch turns on, may keep TP's copies.");
  }
}

Answer ReplayTrace(const Args& args, const Context& context) {
  std::vector<std::string> warnings;
  const serving::Trace trace = LoadTrace(args, context, warnings);
  TraceResult result{.file = args.Get<std::string>("trace"),
                     .questions = ReadReplayQuestions(args, context, trace, warnings)};
  result.prices = ReadPrices(args, result.questions.size());
  context.LimitWork(static_cast<double>(trace.requests.size() * result.questions.size()), kMostRequestsOnPage,
                    "requests replayed", "trace");
  const LaunchWriter writer(args, context, result.questions.front().job.model);

  for (const plan::ReplayQuestion& question : result.questions)
    result.answers.push_back(plan::Answer(question, context.progress));
  result.chosen = plan::Cheapest(result.answers, result.prices);
  if (result.best() != nullptr) {
    if (result.question().offload)
      result.worth = plan::WorthOfOffload(result.question(), result.answer(), context.progress);
    result.launch = writer.Script(plan::LaunchOf(result.question(), *result.answer().setup, result.best()->plan));
    WarnOfReplay(result, warnings);
  }
  Answer answer{TraceJson(result), warnings, !result.answer().works(), TraceView(result)};
  writer.Deliver(result.launch, answer);
  return answer;
}

std::vector<Option> TraceOptions() {
  return InGroup("Trace", {{.name = "speed",
                            .type = Type::kNumber,
                            .help = "Play it so many times as fast, for more or less load",
                            .fallback = "1",
                            .least = 1e-3,
                            .most = 1e6},
                           {.name = "time-unit",
                            .type = Type::kChoice,
                            .help = "Of its times, where the file does not show it",
                            .choices = io::kTimeUnits.All()},
                           {.name = "block-tokens",
                            .type = Type::kInteger,
                            .help = "Tokens for each of its hash_ids; by default inferred",
                            .most = 1 << 20},
                           {.name = "prefix-hit",
                            .type = Type::kShare,
                            .help = "Take this share of every prompt as cached, whatever the trace says",
                            .least = 0,
                            .most = 1}});
}

std::vector<Option> RoutingOptions() {
  return InGroup(
      "Routing and offload",
      {{.name = "router",
        .type = Type::kChoice,
        .help = "How requests pick a replica; by default prefix where prompts share any, else least-loaded",
        .choices = serving::kRoutings.All(),
        .aliases = serving::kRoutings.aliases},
       {.name = "seed", .type = Type::kInteger, .help = "For the router's random choices", .fallback = "0", .least = 0},
       {.name = "offload",
        .type = Type::kChoice,
        .help = "Keep prefixes in each node's memory or in a shared pool, and say what that saves",
        .choices = plan::kOffloadPlaces.All()},
       {.name = "offload-size",
        .type = Type::kBytes,
        .help = "Of the tier on each node, by default half its memory, or of the whole pool"},
       {.name = "offload-bandwidth",
        .type = Type::kBandwidth,
        .help = "At which each GPU reads the tier; by default the system's"}});
}

std::vector<Option> ReplayOptions() {
  std::vector<Option> options = {{.name = "trace",
                                  .type = Type::kInput,
                                  .help = "CSV or JSON Lines with each request's arrival time and lengths",
                                  .required = true,
                                  .positional = true,
                                  .takes = {FileKind::kTraffic}},
                                 ModelOption(),
                                 SystemOption(/*required=*/true, /*list=*/true),
                                 {.name = "gpus",
                                  .type = Type::kInteger,
                                  .help = "The most GPUs to use; by default as many as it needs",
                                  .most = kMostGpus},
                                 {.name = "price",
                                  .type = Type::kNumber,
                                  .help = "Price of a GPU-hour, one for each system",
                                  .least = 1e-6,
                                  .list = true}};
  // The trace gives the requests and the load, and it has no place for a pool on its own.
  const auto applies = [](const Option& option) {
    return option.group != "Requests" && (option.group != "Load" || option.name == "spare") && option.name != "phase";
  };
  std::ranges::move(TraceOptions(), std::back_inserter(options));
  for (const std::vector<Option>& more :
       {ServingOptions(), RoutingOptions(), ServingPinOptions(), ServingLoadOptions(), LaunchOptions(),
        InGroup("Hardware", {FabricOption(), SetOption(), IdealOption()})}) {
    std::ranges::copy_if(more, std::back_inserter(options), applies);
  }
  std::ranges::find(options, "tpot", &Option::name)->help =
      "Mean time per output token; 50ms unless --tpot-p99 is given";
  return options;
}

}  // namespace

Command ServeReplayCommand() {
  return {.name = "serve replay",
          .summary = "Play a trace of requests, and find the fewest GPUs that carry it",
          .options = ReplayOptions(),
          .examples = {"podplan serve replay examples/chat.jsonl --model Qwen/Qwen3-32B --system hgx-h100 --ttft-p99 "
                       "3s --tpot 30ms",
                       "podplan serve replay examples/chat.jsonl --model Qwen/Qwen3-32B --system hgx-h100 --tp 4 "
                       "--replicas 2 --router round-robin",
                       "podplan serve replay examples/chat.jsonl --model Qwen/Qwen3-32B --system hgx-h100 --tpot 60ms "
                       "--offload host"},
          .run = ReplayTrace,
          .featured = {"ttft-p99", "tpot", "gpus", "speed", "offload"}};
}

}  // namespace podplan::commands
