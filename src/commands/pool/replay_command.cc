#include <istream>

#include "base/error.h"
#include "base/text.h"
#include "commands/inputs.h"
#include "commands/pool/inputs.h"
#include "commands/pool/result.h"
#include "io/pool/trace_file.h"
#include "pool/tiers.h"

namespace podplan::commands {
namespace {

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
  pool::Pool pool{std::move(file.nodes),
                  system ? pool::SystemTiers(*system, file.cxl, nullptr) : pool::FlatTiers({}, file.cxl)};
  pool::ReplayOptions options{.max_wait = args.Find<Seconds>("max-wait"),
                              .read_every = args.Find<Seconds>("read-every")};
  if (context.progress) options.progress = [&](double done) { context.progress("Replaying", done); };
  const pool::Comparison replays = pool::CompareReplays(std::move(pool), std::move(trace), options);

  Answer answer{
      .result = PoolReplayJson(replays), .negative = !replays.violations.empty(), .report = PoolReplayView(replays)};
  if (std::max({replays.trace.jobs.size(), replays.with.failures.size(), replays.violations.size()}) >
      kMostReplayEntries) {
    answer.warnings.push_back(
        fmt::format("Lists stop at {} entries; the counts cover the whole trace.", FormatNumber(kMostReplayEntries)));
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
                   .positional = true,
                   .takes = {FileKind::kPoolTrace}},
                  {.name = "pool",
                   .type = Type::kInput,
                   .help = "A pool file to take the nodes from",
                   .takes = {FileKind::kPool}},
                  PoolSystemOption(),
                  SetOption(),
                  {.name = "max-wait", .type = Type::kTime, .help = "A job that waits this long gives up", .least = 0},
                  {.name = "read-every",
                   .type = Type::kTime,
                   .help = "Count traffic as if each job read all that it borrows this often"}},
      .examples = {"podplan pool replay examples/pool-trace.txt",
                   "podplan pool replay examples/pool-trace.txt --max-wait 10min --read-every 1s"},
      .run = RunReplay,
      .featured = {"pool", "system", "max-wait"}};
}

}  // namespace podplan::commands
