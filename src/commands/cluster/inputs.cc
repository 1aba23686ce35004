#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "commands/cluster/cluster.h"
#include "commands/fabric/inputs.h"
#include "commands/fabric/job_inputs.h"
#include "commands/inputs.h"
#include "commands/serve/job.h"
#include "fabric/for_system.h"
#include "io/fabric/job_mix_file.h"
#include "io/fabric/parts_file.h"
#include "io/system/system_file.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kMostMachines = 64;
constexpr std::size_t kMostNetworks = 256;

// A DGX draws 1.6 to 2.0 times the power limits of its GPUs.
constexpr double kNodeOverGpus = 1.8;

template <typename T>
std::vector<T> Distinct(std::vector<T> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::vector<Option> OneJobOptions() {
  Option model = ModelOption(/*required=*/false);
  model.help = "The one job: serve this model or, with --global-batch, train it";
  return Concatenated({{model}, ModelJobOptions(/*with_needs=*/true)});
}

// A rate to carry, or a run to finish, becomes the tokens a second that the job needs.
plan::ClusterJob ReadClusterJob(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  plan::ClusterJob job{.job = ReadModelJob(args, context, warnings)};
  job.name = Describe(job.job);
  if (auto* serving = std::get_if<plan::ServingQuestion>(&job.job)) {
    plan::Aim& aim = serving->aim;
    if (serving->job.mode == plan::Mode::kPrefill)
      throw InputError("--phase", "a prefill pool makes no tokens to buy a cluster for", "Leave it out");
    if (aim.requests_per_s)
      job.claim.need = *std::exchange(aim.requests_per_s, std::nullopt) * serving->job.workload.output;
    aim.goal = plan::Goal::kThroughput;
    aim.tpot_assumed = aim.tpot_assumed || (!aim.tpot && !aim.tpot_p99);
    if (aim.tpot_assumed) aim.tpot = plan::kUsualTpot;
  } else if (const std::optional<Seconds> deadline = args.Find<Seconds>("deadline")) {
    if (!args.Given("tokens")) throw InputError("--deadline", "has no run to finish", "Add --tokens, such as 15T");
    job.claim.need = args.Get<double>("tokens") / deadline->value();
  }
  return job;
}

std::vector<plan::ClusterJob> ReadMix(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  const auto path = args.Get<std::string>("jobs");
  const Command one_job{.name = "cluster", .options = Concatenated({OneJobOptions(), {IdealOption()}})};
  std::vector<plan::ClusterJob> jobs;
  for (io::MixedJob& entry : io::ParseJobMix(context.files.Read(path, MiB(1)), path)) {
    for (auto& [key, value] : entry.options) {
      const std::string beside = io::Beside(path, value);
      if (key == "model" && (context.files.IsFile(beside) || context.files.IsFolder(beside))) value = beside;
    }
    if (args.Flag("ideal")) entry.options.emplace_back("ideal", "true");
    try {
      jobs.push_back(ReadClusterJob(Args(one_job, entry.options), context, warnings));
    } catch (const InputError& error) {
      throw InputError(entry.where, error.what());
    }
    if (!entry.name.empty()) jobs.back().name = entry.name;
    jobs.back().claim.weight = entry.weight;
  }
  return jobs;
}

std::vector<plan::ClusterJob> ReadJobs(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  if (args.Given("jobs")) {
    RefuseGiven(args, OneJobOptions(), "does not apply to a file of jobs", "Give it to a job in the file");
    return ReadMix(args, context, warnings);
  }
  if (!args.Given("model"))
    throw InputError("--model", "is needed", "Name the model to serve or train, or give a file of --jobs");
  return {ReadClusterJob(args, context, warnings)};
}

std::vector<plan::Offer> ReadOffers(const Args& args, const Context& context) {
  const std::vector<std::string> names = args.List<std::string>("system");
  const std::vector<double> prices = args.List<double>("gpu-price");
  if (prices.empty() && args.Given("budget"))
    throw InputError("--gpu-price", "is needed to spend a budget", "Give one for each system");
  if (!prices.empty() && prices.size() != names.size()) {
    throw InputError(
        "--gpu-price",
        fmt::format("has {} for {}", Counted(std::ssize(prices), "price"), Counted(std::ssize(names), "system")),
        "Give one for each system, in the same order");
  }
  std::vector<plan::Offer> offers;
  for (const std::string& name : names) {
    hardware::System system = io::LoadSystem(name, args.List<std::string>("set"), context.files);
    system.fabric.reset();  // The search designs its own.
    if (!system.power && !system.gpu().watts) {
      throw InputError("--system", fmt::format("{} does not say what a node draws", system.name),
                       "Add a power section to its file, or --set power.node=10kW");
    }
    if (!system.power)
      system.power = {Watts(*system.gpu().watts * system.gpus_per_node * kNodeOverGpus), /*guessed=*/true};
    if (std::ranges::any_of(offers, [&](const plan::Offer& offer) { return offer.system.name == system.name; })) {
      throw InputError("--system", fmt::format("names {} twice", system.name), "Give each system file its own name");
    }
    offers.push_back({std::move(system), prices.empty() ? std::nullopt : std::optional(prices[offers.size()])});
  }
  return offers;
}

// By their names in the catalogue. Each must suit the NICs of some system.
std::vector<std::string> ReadSwitches(const Args& args, const plan::ClusterQuestion& question) {
  const std::vector<fabric::Product>& products = question.catalogue.switches;
  std::vector<std::string> known(products.size());
  std::ranges::transform(products, known.begin(), &fabric::Product::name);
  std::vector<std::string> names;
  for (const std::string& list : args.List<std::string>("switch")) {
    for (const std::string_view typed : Split(list, ',')) {
      const fabric::Product& chip = products[IndexOfName(Trim(typed), known, "--switch", "switch")];
      const auto suits = [&](const plan::Offer& offer) {
        return !chip.scale_up && chip.RunsAt(fabric::NetworkFor(offer.system).port);
      };
      if (std::ranges::none_of(question.offers, suits)) {
        throw InputError("--switch",
                         fmt::format("{} is no network switch for the NICs of any of these systems", chip.name),
                         "Choose one whose ports have their rate");
      }
      names.push_back(chip.name);
    }
  }
  return names;
}

void LimitSearch(const plan::ClusterQuestion& question, const Context& context) {
  if (question.offers.size() * std::max<std::size_t>(1, question.domains.size()) > kMostMachines) {
    throw InputError("--system", fmt::format("this is more than the limit of {} systems and domains", kMostMachines));
  }
  const std::vector<plan::Machine> machines = MachinesOf(question);
  for (const plan::Machine& machine : machines) {
    if (NetworksFor(question, machine).size() <= kMostNetworks) continue;
    throw InputError("--oversubscription",
                     fmt::format("this is more than the limit of {} networks for one system", kMostNetworks),
                     "List fewer topologies, switches or tapers");
  }
  context.LimitWork(static_cast<double>(machines.size() * question.jobs.size()), 24, "pairs of system and job",
                    "--system");
}

std::vector<Option> SearchOptions() {
  return InGroup(
      "Search",
      {{.name = "domain",
        .type = Type::kInteger,
        .help = "Scale-up domains to try; by default each system's own, and larger ones whose parts have prices",
        .most = 4096,
        .list = true},
       {.name = "topology",
        .type = Type::kChoice,
        .help = "Topologies to try",
        .fallback = "rail,fat-tree,rail-only",
        .choices = {"fat-tree", "rail", "rail-only", "multi-plane"},
        .list = true},
       {.name = "switch", .help = "Switches of the catalogue to try; by default those that have a price", .list = true},
       {.name = "radix",
        .type = Type::kInteger,
        .help = "Port counts to try; 64 where no switch has a price",
        .least = 3,
        .most = fabric::kLargestRadix,
        .list = true},
       {.name = "oversubscription",
        .type = Type::kNumber,
        .help = "Tapers at the leaves to try",
        .fallback = "1,2,3,7",
        .most = fabric::kLargestRadix,
        .list = true},
       {.name = "placement",
        .type = Type::kChoice,
        .help = "Judge by this case alone; by default the worst of packed, scattered and one failed switch",
        .choices = simulate::kPlacements.All()},
       {.name = "routing",
        .type = Type::kChoice,
        .help = "Spray over every shortest path, or hash each flow onto one",
        .fallback = "spray",
        .choices = simulate::kRoutings.All()},
       {"max-slowdown", Type::kShare, "How much slower than the fastest a cheaper cluster may be", "1%", 0, 1},
       IdealOption()});
}

std::vector<Option> FacilityOptions() {
  return InGroup(
      "Facility and ownership",
      {{.name = "pue",
        .type = Type::kNumber,
        .help = "The facility's power over that of its IT equipment",
        .fallback = "1.3",
        .most = 5,
        .label = "PUE"},
       {"rack-power", Type::kPower, "Most power in a rack; by default 40kW, or what a maker's own rack draws"},
       {"years", Type::kNumber, "Years that the cluster is kept", "4", 0.1, 50},
       {"utilisation", Type::kShare, "Share of those years in which the jobs run", "100%", 0.01, 1},
       {"power-price", Type::kNumber, "Price of a kWh; without it, electricity is left out", "", 0}});
}

}  // namespace

std::vector<Option> ClusterOptions() {
  const std::vector<Option> own = {
      {"budget", Type::kNumber, "Most to spend on the parts that have a price, such as 60M", "", 1, 1e15},
      {"power", Type::kPower, "Most power that the facility may draw, such as 3MW"},
      {.name = "gpus",
       .type = Type::kInteger,
       .help = "Most GPUs to buy",
       .most = plan::kMostClusterGpus,
       .label = "Most GPUs"},
      SystemOption(/*required=*/true, /*list=*/true),
      {.name = "gpu-price",
       .type = Type::kNumber,
       .help = "Price of a server over its GPUs, one for each system",
       .least = 1e-6,
       .most = 1e12,
       .list = true},
      CatalogueOption(),
      SetOption(),
      {.name = "jobs",
       .type = Type::kInput,
       .help = "A YAML file with a weighted mix of jobs, in place of --model",
       .takes = {FileKind::kJobMix}},
      {.name = "save",
       .type = Type::kOutput,
       .help = "Write the choice as a system file, with its fabric file beside it",
       .suggested = "cluster.yaml"}};
  return Concatenated({own, OneJobOptions(), SearchOptions(), FacilityOptions()});
}

plan::ClusterQuestion ReadClusterQuestion(const Args& args, const Context& context,
                                          std::vector<std::string>& warnings) {
  args.Exclude("radix", "switch");
  plan::ClusterQuestion question{
      .jobs = ReadJobs(args, context, warnings),
      .offers = ReadOffers(args, context),
      .limits = {args.Find<double>("budget"), args.Find<Watts>("power"),
                 args.Find<int>("gpus").value_or(plan::kMostClusterGpus)},
      .facility = {args.Get<double>("pue"), args.Find<Watts>("rack-power")},
      .tenure = {args.Get<double>("years"), args.Get<double>("utilisation"), args.Find<double>("power-price")},
      .catalogue = io::LoadCatalogue(args.Find<std::string>("catalogue"), context.files),
      .domains = Distinct(args.List<int>("domain")),
      .tapers = Distinct(args.List<double>("oversubscription")),
      .radixes = Distinct(args.List<int>("radix")),
      .cases = {args.Find("placement", simulate::kPlacements), args.Get("routing", simulate::kRoutings)},
      .most_slowdown = args.Get<double>("max-slowdown")};
  for (const std::string& name : args.List<std::string>("topology")) {
    question.topologies.push_back(fabric::kTopologies.Parse(name, "--topology"));
  }
  question.switches = ReadSwitches(args, question);
  if (!args.Given("budget") && !args.Given("power") && !args.Given("gpus") && !question.HasOnlyNeeds()) {
    throw InputError("--budget", "is needed, since nothing else limits the cluster",
                     "Give it, --power or --gpus; or give each job a --rate, or --tokens and a --deadline");
  }
  LimitSearch(question, context);
  return question;
}

}  // namespace podplan::commands
