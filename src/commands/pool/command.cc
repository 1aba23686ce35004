#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/error.h"
#include "base/format.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/pool/inputs.h"
#include "commands/pool/result.h"
#include "pool/tiers.h"
#include "serving/situation.h"

namespace podplan::commands {
namespace {

constexpr int kLargestTp = 256;

// Throws unless `option` has what gives it a meaning.
void RequireFor(const Args& args, std::initializer_list<std::string_view> options, bool present,
                std::string_view needed) {
  for (const std::string_view option : options) {
    if (args.Given(option) && !present) {
      throw InputError(fmt::format("--{}", option), "would have no effect", fmt::format("Add {}", needed));
    }
  }
}

void CheckOptions(const Args& args) {
  const bool system = args.Given("system");
  const bool nodes = args.Given("file") || args.Given("demand");
  if (!nodes && !args.Given("model")) {
    throw InputError("pool", "has no demands to place", "Give a pool file, or --capacity 80GB --demand 100GB,60GB");
  }
  for (const char* flag : {"capacity", "demand", "reserve", "host-memory"}) args.Exclude(flag, "file");
  for (const char* flag : {"bandwidth", "round-trip", "local-bandwidth"}) {
    if (!system || !args.Given(flag)) continue;
    throw InputError(fmt::format("--{}", flag), "cannot be used with --system, which has its own rates",
                     "Change one with --set, as in --set leaf.bandwidth=800Gb/s");
  }
  RequireFor(args, {"capacity", "reserve", "host-memory", "read-every", "reads"}, nodes, "--demand");
  RequireFor(args, {"model", "host-memory"}, system, "--system");
  RequireFor(args, {"context", "batch", "tp", "weights", "kv", "engine"}, args.Given("model"), "--model");
  RequireFor(args, {"round-trip"}, args.Given("bandwidth"), "--bandwidth");
}

// One size for every GPU, or one for each.
std::vector<Bytes> PerGpu(const Args& args, const std::string& option, std::size_t gpus, Bytes fallback) {
  std::vector<Bytes> sizes = args.List<Bytes>(option);
  if (sizes.size() <= 1) sizes.assign(gpus, sizes.empty() ? fallback : Bytes(sizes.front()));
  if (sizes.size() != gpus) {
    throw InputError("--" + option, fmt::format("has {} sizes, but --demand has {}", sizes.size(), gpus),
                     "Give one for all the GPUs, or one for each");
  }
  for (Bytes& size : sizes) size = io::PoolSize(size, "--" + option);
  return sizes;
}

std::vector<pool::Node> NodesFromFlags(const Args& args, const std::optional<hardware::System>& system) {
  const std::size_t gpus = args.List<Bytes>("demand").size();
  const Bytes memory = system && !args.Given("capacity") ? system->gpu().memory : args.Get<Bytes>("capacity");
  if (gpus > pool::kMostNodes) throw InputError("--demand", "is past the limit of " + Counted(pool::kMostNodes, "GPU"));
  const std::vector<Bytes> capacities = PerGpu(args, "capacity", gpus, memory);
  const std::vector<Bytes> demands = PerGpu(args, "demand", gpus, Bytes());
  const std::vector<Bytes> reserves = PerGpu(args, "reserve", gpus, Bytes());
  std::vector<pool::Node> nodes;
  for (int gpu = 0; gpu < std::ssize(demands); ++gpu) {
    if (reserves[gpu] > capacities[gpu]) throw InputError("--reserve", fmt::format("is more than gpu{} holds", gpu));
    nodes.push_back({fmt::format("gpu{}", gpu), pool::Memory::kGpu, gpu, capacities[gpu], demands[gpu], reserves[gpu]});
  }
  if (const auto lent = args.Find<Bytes>("host-memory")) {
    for (int host = 0; host < system->Nodes(static_cast<int>(gpus)); ++host) {
      nodes.push_back({fmt::format("host{}", host), pool::Memory::kHost, host * system->gpus_per_node,
                       io::PoolSize(*lent, "--host-memory")});
    }
  }
  return nodes;
}

pool::Pool LoadPool(const Args& args, const std::optional<hardware::System>& system, const Context& context) {
  io::PoolFile file = LoadPoolFile(args, "file", system, context);
  if (args.Given("demand")) file.nodes = NodesFromFlags(args, system);
  context.LimitWork(static_cast<double>(file.nodes.size()), 1e4, "nodes", "pool");
  CheckNodes(file.nodes, system, args.Find<std::string>("file").value_or("--demand"));
  if (system) return {std::move(file.nodes), pool::SystemTiers(*system, file.cxl, ConstantsUnlessIdeal(args, "pool"))};
  std::optional<pool::Path> path;
  if (args.Given("bandwidth"))
    path = {args.Get<Bandwidth>("bandwidth"), args.Find<Seconds>("round-trip").value_or(Seconds())};
  RequireFor(args, {"read-every", "reads", "local-bandwidth"}, path || file.cxl, "--bandwidth or --system");
  RequireFor(args, {"transaction", "in-flight"}, path ? args.Given("round-trip") : file.cxl.has_value(),
             "--bandwidth and --round-trip, or --system");
  return {std::move(file.nodes), pool::FlatTiers(path, file.cxl)};
}

pool::Reading LoadReading(const Args& args, const std::optional<hardware::System>& system) {
  pool::Reading reading{.transaction = args.Get<Bytes>("transaction"),
                        .every = args.Find<Seconds>("read-every"),
                        .local = args.Find<Bandwidth>("local-bandwidth"),
                        .reads = args.Get<int>("reads")};
  if (const auto in_flight = args.Find<std::int64_t>("in-flight")) reading.window = {reading.transaction, *in_flight};
  if (system && system->gpu_spec) reading.local = system->gpu().memory_bandwidth;
  return reading;
}

void WarnOfMesh(const pool::Tier& tier, std::vector<std::string>& warnings) {
  if (!tier.path || tier.medium != pool::Medium::kScaleUp || tier.borrower_port < 1.5 * tier.path->bandwidth) return;
  const std::string warning = fmt::format(
      "The {} level is a mesh, where one lender gives one link. Data striped over every peer would be read up to {}× "
      "as fast.",
      tier.name, FormatNumber(tier.borrower_port / tier.path->bandwidth));
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
}

// --tp, or the least power of two at which the batch fits; failing that, at which the weights do. `listed`
// is the pool's GPUs, or 0 if any number may be used.
int ChooseTp(const Args& args, const serving::ServingSetup& setup, int context, int batch, int listed) {
  const auto divides = [&](int tp) { return serving::WhyNotTp(setup.model, tp).empty(); };
  if (const auto tp = args.Find<int>("tp")) {
    if (divides(*tp)) return *tp;
    throw InputError("--tp", fmt::format("{} does not suit this model: {}", *tp, serving::WhyNotTp(setup.model, *tp)));
  }
  const int most = std::min(kLargestTp, setup.system.MostGpus());
  for (const auto& [sequences, largest] :
       {std::pair(batch, std::min({most, setup.system.ScaleUpGpus(), listed > 0 ? listed : most})), {0, most}}) {
    for (int tp = 1; tp <= largest && divides(tp); tp *= 2) {
      if (serving::Replica(setup, {.tp = tp}).Memory(sequences, context).fits()) return tp;
    }
  }
  throw InputError("--model", fmt::format("its weights do not fit on {} at any TP", setup.system.name),
                   "Use smaller --weights, or give --tp to see the figures anyway");
}

// `pool` has no nodes if none were given, and otherwise those that the placement left.
ParkedKv ParkKv(const Args& args, const Context& context, const hardware::System& system, pool::Pool pool,
                const pool::Reading& reading, Answer& answer) {
  const serving::ServingSetup setup = serving::MakeServingSetup(
      LoadServedModel(args, context, answer.warnings), system, args.Get("engine", serving::kEngines),
      ConstantsUnlessIdeal(args, "serving"), ConstantsUnlessIdeal(args, "collective"));
  const int tokens = args.Get<int>("context");
  const int batch = args.Get<int>("batch");
  WarnOfLongContext(setup.model, tokens, answer.warnings);
  const auto gpus = static_cast<int>(std::ranges::count(pool.nodes, pool::Memory::kGpu, &pool::Node::kind));
  const int tp = ChooseTp(args, setup, tokens, batch, gpus);
  const serving::Replica replica(setup, {.tp = tp});
  if (pool.nodes.empty()) {
    pool.nodes = pool::IdleNeighbours(system, tp);
  } else if (gpus < tp) {
    throw InputError("--tp", fmt::format("the replica takes {} GPUs, but the pool lists {}", tp, gpus),
                     "List the replica's GPUs first, then its neighbours");
  }
  if (!replica.Memory(0, tokens).fits()) {
    answer.warnings.push_back(fmt::format("The weights alone do not fit at TP {}; only KV is placed remotely.", tp));
    answer.negative = true;
  } else if (replica.MostSequences(tokens) < batch) {
    answer.warnings.push_back(
        fmt::format("A batch of {} does not fit locally, so the local step is only a yardstick.", batch));
  }
  const pool::Parking parking = pool::Park(replica, tokens, batch, pool, reading.window);
  for (const pool::ParkingPlace& place : parking.places) WarnOfMesh(pool.tiers[place.tier], answer.warnings);
  const evidence::Confidence confidence = serving::ConfidenceIn(replica, tokens);
  return {setup.model.name,       tp, tokens, batch, parking, confidence.basis, confidence.Of("ttft_s"),
          confidence.Of("tpot_s")};
}

Answer RunPool(const Args& args, const Context& context) {
  CheckOptions(args);
  const std::optional<hardware::System> system = PoolSystem(args, context);
  const pool::Pool pool = LoadPool(args, system, context);
  const pool::Reading reading = LoadReading(args, system);
  const pool::Placement placement = pool::Place(pool);
  PoolResult result{pool, pool::Assess(pool, placement, reading), reading,
                    pool::BasisOf(system ? ConstantsUnlessIdeal(args, "pool") : nullptr)};
  if (system) result.system = system->name;
  Answer answer{.negative = !placement.feasible()};
  if (!placement.feasible() && system && system->host && args.Given("demand") && !args.Given("host-memory")) {
    answer.warnings.emplace_back("Host memory is not in this pool; --host-memory says how much each server lends.");
  }
  std::vector<bool> used(pool.tiers.size());
  for (const pool::Loan& loan : placement.loans) {
    if (!used[loan.tier]) WarnOfMesh(pool.tiers[loan.tier], answer.warnings);
    used[loan.tier] = true;
  }
  if (args.Given("model")) {
    pool::Pool left = pool;
    for (const pool::Loan& loan : placement.loans) left.nodes[loan.lender].demand += loan.bytes;
    result.kv = ParkKv(args, context, *system, std::move(left), reading, answer);
  }
  answer.result = PoolJson(result);
  answer.report = PoolView(result);
  return answer;
}

std::vector<Option> PoolOptions() {
  const auto sizes = [](const char* name, const char* help) {
    return Option{.name = name, .type = Type::kBytes, .help = help, .least = 0, .list = true};
  };
  return {
      {.name = "file",
       .type = Type::kInput,
       .help = "A pool file, in place of --demand",
       .positional = true,
       .takes = {FileKind::kPool}},
      sizes("capacity", "Memory of every GPU, or of each; by default the system's"),
      sizes("demand", "What each GPU's job needs"),
      sizes("reserve", "What every GPU, or each, never lends"),
      {"host-memory", Type::kBytes, "What each server's host lends"},
      PoolSystemOption(),
      SetOption(),
      {"bandwidth", Type::kBandwidth, "Of the path between any two GPUs, in place of --system"},
      {"round-trip", Type::kTime, "Of one read on that path"},
      {"local-bandwidth", Type::kBandwidth, "Of a GPU's own memory, in place of --system"},
      {"transaction", Type::kBytes, "Size of one remote read", "256B"},
      {"in-flight", Type::kInteger, "Reads that a borrower keeps outstanding; by default enough"},
      {"read-every", Type::kTime, "The job's step time, if each step reads all that is borrowed"},
      {"reads", Type::kInteger, "Compare this many remote reads with fetching once", "10"},
      ModelOption(/*required=*/false),
      {"context", Type::kInteger, "Tokens in a conversation", "32768", 1, kMostTokens},
      {"batch", Type::kInteger, "Live conversations in a decode step", "1", 1, 1e6},
      {"tp", Type::kInteger, "GPUs in the replica; by default the fewest that fit", "", 1, kLargestTp},
      WeightsOption(),
      KvOption(),
      EngineOption(),
      IdealOption(),
  };
}

}  // namespace

std::vector<Command> PoolCommands() {
  return {{.name = "pool",
           .summary = "Can a job that overflows its GPU borrow memory, and how fast is it then?",
           .options = PoolOptions(),
           .examples = {"podplan pool --capacity 80GB --demand 100GB,60GB,40GB,40GB --bandwidth 50GB/s "
                        "--round-trip 7.52us --in-flight 128 --local-bandwidth 3350GB/s",
                        "podplan pool examples/pool.yaml --system hgx-h100 --read-every 500ms",
                        "podplan pool --model Qwen/Qwen3-32B --system hgx-h100 --context 32768"},
           .run = RunPool,
           .featured = {"file", "system", "capacity", "demand", "model"}},
          ReplayCommand()};
}

}  // namespace podplan::commands
