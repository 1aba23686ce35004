#include <fmt/core.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <istream>
#include <numeric>
#include <span>
#include <tuple>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "commands/inputs.h"
#include "commands/pool/inputs.h"
#include "io/pool/trace_file.h"
#include "pool/replay.h"
#include "pool/rules.h"
#include "pool/tiers.h"

namespace podplan::commands {
namespace {

using pool::Fate;
using pool::Rule;

// The most jobs, failures or broken rules that an answer lists; its counts cover them all.
constexpr std::size_t kMostListed = 1000;

template <typename T>
std::span<const T> Listed(const std::vector<T>& all) {
  return std::span(all).first(std::min(all.size(), kMostListed));
}

std::string Describe(const pool::Violation& violation, const pool::Trace& trace) {
  const pool::Event& event = violation.event;
  const std::string& job = trace.jobs[event.subject].name;
  const std::string region = event.region == pool::kNone ? "" : trace.regions[event.region].name;
  const std::string deed =
      fmt::format("{} {}s{}", job, pool::kActions[event.action], region.empty() ? "" : " " + region);
  const int earlier = violation.earlier_line;
  switch (violation.rule) {
    case Rule::kUseAfterRelease:
      return fmt::format("{} after releasing it on line {}", deed, earlier);
    case Rule::kUseAfterExpiry:
      return fmt::format("{} after the lease taken on line {} ran out", deed, earlier);
    case Rule::kNotMapped:
      return deed + " without having mapped it";
    case Rule::kNotExposed:
      return deed + " before it is exposed";
    case Rule::kReadOnly:
      return earlier == 0 ? deed + " for writing, but it is exposed read-only"
                          : fmt::format("{}, which it mapped read-only on line {}", deed, earlier);
    case Rule::kSecondBorrower:
      return fmt::format("{}, which was lent exclusively on line {}", deed, earlier);
    case Rule::kNotAllowed:
      return deed + ", whose lender may not lend to its node";
    case Rule::kAfterDeparture:
      return fmt::format("{} after departing on line {}", deed, earlier);
    case Rule::kShrinkTooFar:
      break;
  }
  return deed + " by more than it holds";
}

Value RunJson(const pool::Replayed& run) {
  const auto count = [&](auto holds) { return std::ranges::count_if(run.jobs, holds); };
  Value fates = Value::Object();
  for (std::size_t fate = 0; fate < pool::kFates.names.size(); ++fate) {
    fates.Add(pool::kFates.names[fate], count([&](const auto& job) { return job.fate == static_cast<Fate>(fate); }));
  }
  Seconds waited;
  Seconds longest;
  for (const pool::JobOutcome& job : run.jobs) {
    waited += job.waited;
    longest = std::max(longest, job.waited);
  }
  const auto moment = [](const pool::Usage& usage) {
    return Value::Object({{"time_s", usage.time},
                          {"used_bytes", usage.used},
                          {"borrowed_bytes", usage.borrowed},
                          {"stranded_bytes", usage.stranded}});
  };
  return Value::Object(
      {{"admitted", count([](const auto& job) { return job.admitted; })},
       {"fates", fates},
       {"waited", count([](const auto& job) { return job.waited > Seconds(); })},
       {"waited_as_lender", count([](const auto& job) { return job.waited_as_lender && job.waited > Seconds(); })},
       {"wait_s", waited},
       {"longest_wait_s", longest},
       {"length_s", run.mean.time},
       {"mean_used_bytes", run.mean.used},
       {"mean_stranded_bytes", run.mean.stranded},
       {"loans", run.loans},
       {"most_borrowed_bytes", run.most_borrowed},
       {"remote_traffic_bytes", run.remote_traffic},
       {"history", Value::Array(run.history, moment)}});
}

// Those that fare worst with the pool come first, then those that fare worst without it.
Value JobsJson(const pool::Pool& pool, const pool::Trace& trace, const pool::Replayed& with,
               const pool::Replayed& without) {
  std::vector<int> order(trace.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  const auto badness = [&](int job) {
    return std::tuple(std::max(Fate::kRunning, with.jobs[job].fate), with.jobs[job].waited,
                      std::max(Fate::kRunning, without.jobs[job].fate), without.jobs[job].waited, -job);
  };
  std::ranges::partial_sort(order, order.begin() + std::ssize(Listed(order)), std::greater(), badness);
  return Value::Array(Listed(order), [&](int job) {
    return Value::Object({{"name", trace.jobs[job].name},
                          {"node", pool.nodes[trace.jobs[job].node].name},
                          {"fate", pool::kFates[with.jobs[job].fate]},
                          {"wait_s", with.jobs[job].waited},
                          {"most_borrowed_bytes", with.jobs[job].most_borrowed},
                          {"unpooled_fate", pool::kFates[without.jobs[job].fate]},
                          {"unpooled_wait_s", without.jobs[job].waited}});
  });
}

Value FailuresJson(const pool::Pool& pool, const pool::Trace& trace, const std::vector<pool::Failure>& failures) {
  const auto name = [&](int job) { return trace.jobs[job].name; };
  return Value::Array(Listed(failures), [&](const pool::Failure& failure) {
    return Value::Object({{"line", failure.event.line},
                          {"time_s", failure.event.time},
                          {"node", pool.nodes[failure.event.subject].name},
                          {"own_jobs", Value::Array(failure.own_jobs, name)},
                          {"borrowers", Value::Array(failure.borrowers, name)}});
  });
}

Answer RunReplay(const Args& args, const Context& context) {
  const std::optional<hardware::System> system = PoolSystem(args, context);
  io::PoolFile file = LoadPoolFile(args, "pool", system, context);
  for (const pool::Node& node : file.nodes) {
    if (node.overflow() == Bytes()) continue;
    throw InputError(args.Get<std::string>("pool"),
                     fmt::format("{} is overfull before any job arrives", Quoted(node.name)),
                     "In a replay a node's demand is memory that it never frees; make the overflow a job");
  }
  const auto path = args.Get<std::string>("trace");
  pool::Trace trace = io::ParseTrace(*context.files.Open(path), path, file.nodes);
  context.LimitWork(static_cast<double>(trace.events.size()), 1e6, "events", path);
  CheckNodes(file.nodes, system, args.Find<std::string>("pool").value_or(path));
  const pool::Pool pool{std::move(file.nodes),
                        system ? pool::SystemTiers(*system, file.cxl, nullptr) : pool::FlatTiers({}, file.cxl)};

  const std::size_t events = trace.events.size() + trace.regions.size();
  const std::vector<pool::Violation> violations = pool::RemoveViolations(pool, trace);
  const pool::ReplayOptions options{.max_wait = args.Find<Seconds>("max-wait"),
                                    .read_every = args.Find<Seconds>("read-every")};
  pool::Replayed with;
  pool::Replayed without;
  tbb::parallel_invoke([&] { with = pool::Replay(pool, trace, options); },
                       [&] {
                         without = pool::Replay(pool, trace, {false, options.max_wait, options.read_every});
                       });

  Answer answer{.negative = !violations.empty()};
  const auto violation_json = [&](const pool::Violation& violation) {
    return Value::Object({{"line", violation.event.line},
                          {"rule", pool::kRules[violation.rule]},
                          {"message", Describe(violation, trace)}});
  };
  answer.result = Value::Object({{"basis", evidence::kBases[evidence::Basis::kIdeal]},
                                 {"node_count", pool.nodes.size()},
                                 {"job_count", trace.jobs.size()},
                                 {"event_count", events},
                                 {"violation_count", violations.size()},
                                 {"max_wait_s", options.max_wait},
                                 {"read_every_s", options.read_every},
                                 {"pooled", RunJson(with)},
                                 {"unpooled", RunJson(without)},
                                 {"jobs", JobsJson(pool, trace, with, without)},
                                 {"failures", FailuresJson(pool, trace, with.failures)},
                                 {"violations", Value::Array(Listed(violations), violation_json)}});
  const auto stuck = [](const pool::JobOutcome& job) { return job.fate == Fate::kStuck; };
  if (std::ranges::any_of(with.jobs, stuck) || std::ranges::any_of(without.jobs, stuck)) {
    answer.warnings.emplace_back(
        "Some jobs wait for memory that is never freed, and hold up those behind them. Their waits are counted to the "
        "end of the replay; --max-wait makes them give up instead.");
  }
  if (std::max({trace.jobs.size(), with.failures.size(), violations.size()}) > kMostListed) {
    answer.warnings.push_back(
        fmt::format("Lists stop at {} entries; the counts cover the whole trace.", FormatNumber(kMostListed)));
  }
  return answer;
}

}  // namespace

Command ReplayCommand() {
  return {
      .name = "pool replay",
      .summary = "Play a trace of jobs through a memory pool, and compare with no pooling",
      .options = {{.name = "trace",
                   .type = Type::kInput,
                   .help = "Nodes, then one event a line, as in `10s arrive job1 gpu0 100GB`",
                   .required = true,
                   .positional = true},
                  {.name = "pool", .type = Type::kInput, .help = "A pool file to take the nodes from"},
                  SystemOption(/*required=*/false),
                  SetOption(),
                  {.name = "max-wait", .type = Type::kTime, .help = "A job that waits this long gives up", .least = 0},
                  {.name = "read-every",
                   .type = Type::kTime,
                   .help = "Count traffic as if each job read all that it borrows this often"}},
      .examples = {"podplan pool replay examples/pool-trace.txt",
                   "podplan pool replay examples/pool-trace.txt --max-wait 10min --read-every 1s"},
      .run = RunReplay};
}

}  // namespace podplan::commands
