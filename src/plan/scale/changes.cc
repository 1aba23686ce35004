#include "plan/scale/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/format.h"
#include "collective/communicator.h"
#include "collective/ideal.h"
#include "plan/what_if.h"
#include "serving/engines/traits.h"

namespace podplan::plan {
namespace {

using collective::Cost;
using collective::Op;

constexpr std::string_view kMemoryLever = "double_hbm_bandwidth";
constexpr std::string_view kComputeLever = "double_compute";

constexpr int kMostBatchFactor = 1024;
constexpr int kMostContextFactor = 64;

struct Upgrade {
  std::string_view name;
  std::string_view change;
  double memory_bandwidth = 1;
  double compute = 1;
  LinkChange links;
};

constexpr Upgrade kUpgrades[] = {
    {.name = kMemoryLever, .change = "Double the HBM bandwidth", .memory_bandwidth = 2},
    {.name = kComputeLever, .change = "Double the FLOP rate", .compute = 2},
    {.name = "halve_link_latency", .change = "Halve the link latency", .links = {.latency = 0.5}},
    {.name = "double_link_bandwidth", .change = "Double the link bandwidth", .links = {.bandwidth = 2}}};

Seconds StepWith(const Upgrade& upgrade, const ScaleQuestion& question, const ScaleRow& row) {
  serving::ServingSetup setup = question.setup;
  ChangeLinks(setup.system.levels, upgrade.links);
  hardware::Gpu& gpu = *setup.system.gpu_spec;
  gpu.memory_bandwidth *= upgrade.memory_bandwidth;
  gpu.bf16 *= upgrade.compute;
  if (gpu.fp8) *gpu.fp8 *= upgrade.compute;
  if (gpu.fp4) *gpu.fp4 *= upgrade.compute;

  // No model of the links can redo a measurement, so its two parts are scaled.
  Cost measured = row.reduction;
  measured.startup *= upgrade.links.latency;
  measured.transfer /= upgrade.links.bandwidth;
  const serving::Replica replica(setup, row.split);
  return serving::Scale(replica, question.job, row.measured ? std::optional(measured) : std::nullopt).time.total();
}

// The ideal model's choice is among the textbook algorithms, and the calibrated one's among the libraries.
Lever AlgorithmLever(const ScaleQuestion& question, const ScaleRow& row) {
  const serving::ServingSetup& setup = question.setup;
  const Bytes size = serving::ReductionSize(setup, question.job);
  const collective::Group group{row.tp};
  Cost best = row.reduction;
  std::string change = "Change the all-reduce: none is faster";
  const auto consider = [&](const Cost& cost, std::string_view owner) {
    if (cost.time() >= best.time()) return;
    best = cost;
    change = fmt::format("Use the {}{}{} all-reduce", owner, owner.empty() ? "" : " ", cost.algorithm);
  };
  if (setup.collective_constants == nullptr) {
    consider(collective::BestIdealCost(Op::kAllReduce, collective::HopsOf(setup.system, group), size), "");
  } else {
    for (std::size_t index = 0; index < collective::kLibraries.names.size(); ++index) {
      const auto library = static_cast<collective::Library>(index);
      const collective::Communicator communicator(setup.system, group, library, setup.collective_constants);
      consider(communicator.Price(Op::kAllReduce, size), collective::kLibraries[library]);
    }
  }
  const Seconds step = serving::Scale(serving::Replica(setup, row.split), question.job, best).time.total();
  return {"best_algorithm", change, row.step() - step};
}

// Tries changes on the best row and the next that runs, and keeps those that the whole sweep confirms.
class FlipFinder {
 public:
  FlipFinder(const ScaleQuestion& question, const ScaleRow& best, const ScaleRow& next)
      : question_(question), best_(best), next_(next) {}

  std::vector<ScaleFlip> Find(const std::vector<serving::ServingSetup>& other_engines) && {
    if (!next_.measured) TryLinks();
    TryLoad("batch", &serving::ScaleJob::sequences, kMostBatchFactor);
    TryLoad("context", &serving::ScaleJob::tokens, kMostContextFactor);
    for (const serving::ServingSetup& setup : other_engines) {
      ScaleQuestion changed = question_;
      changed.setup = setup;
      Keep(changed, {.change = std::string(TraitsOf(setup.engine).title),
                     .options = {{"engine", std::string(serving::kEngines[setup.engine])}}});
    }
    return std::move(flips_);
  }

 private:
  bool NextWins(const ScaleQuestion& changed) const {
    const serving::ScalePoint best = PriceRow(changed, best_.split);
    return !best.memory.fits() || PriceRow(changed, next_.split).time.total() < best.time.total();
  }

  bool Keep(const ScaleQuestion& changed, ScaleFlip flip) {
    // A measurement holds only for the size that it was taken at.
    const auto size = [](const ScaleQuestion& question) { return ReductionSize(question.setup, question.job); };
    if ((!changed.measured.empty() && size(changed) != size(question_)) || !NextWins(changed)) return false;
    const Sweep sweep = SweepTp(changed);
    if (!sweep.best || sweep.rows[*sweep.best].tp <= best_.tp) return false;
    flip.tp = sweep.rows[*sweep.best].tp;
    flips_.push_back(std::move(flip));
    return true;
  }

  void TryLinks() {
    const std::vector<hardware::Level>& levels = question_.setup.system.levels;
    const auto spanned = static_cast<std::size_t>(question_.setup.system.LevelSpanning(next_.tp)) + 1;
    if (!NextWins(Relinked(0, spanned, {1.0 / kMostLinkFactor, kMostLinkFactor}).first)) return;
    for (std::size_t level = 0; level < spanned; ++level) TryEitherFigure(level, 1, "the " + levels[level].name);
    if (flips_.empty() && spanned > 1) TryEitherFigure(0, spanned, "every level's");
    for (double factor = 2; flips_.empty() && factor <= kMostLinkFactor; factor *= 2) {
      TryLevels(0, spanned, {1 / factor, factor},
                fmt::format("links {} times as fast in latency and bandwidth", factor));
    }
  }

  void TryEitherFigure(std::size_t first, std::size_t count, const std::string& whose) {
    for (double factor = 2; factor <= kMostLinkFactor; factor *= 2) {
      if (TryLevels(first, count, {.latency = 1 / factor}, fmt::format("1/{} of {} latency", factor, whose))) break;
    }
    for (double factor = 2; factor <= kMostLinkFactor; factor *= 2) {
      if (TryLevels(first, count, {.bandwidth = factor}, fmt::format("{} times {} bandwidth", factor, whose))) break;
    }
  }

  bool TryLevels(std::size_t first, std::size_t count, LinkChange links, std::string change) {
    const auto [changed, settings] = Relinked(first, count, links);
    ScaleFlip flip{.change = std::move(change), .of_links = true};
    for (const std::string& setting : settings) flip.options.emplace_back("set", setting);
    return Keep(changed, std::move(flip));
  }

  std::pair<ScaleQuestion, std::vector<std::string>> Relinked(std::size_t first, std::size_t count,
                                                              LinkChange links) const {
    ScaleQuestion changed = question_;
    std::vector<std::string> settings =
        ChangeLinks(std::span(changed.setup.system.levels).subspan(first, count), links);
    return {std::move(changed), std::move(settings)};
  }

  void TryLoad(const std::string& option, double serving::ScaleJob::*amount, int most_factor) {
    ScaleQuestion changed = question_;
    for (int factor = 2; factor <= most_factor; factor *= 2) {
      const double larger = question_.job.*amount * factor;
      changed.job.*amount = larger;
      const bool too_long = changed.job.tokens > changed.setup.model.max_context.value_or(0);
      if (too_long && changed.job.tokens > question_.job.tokens) return;
      if (Keep(changed, {.change = fmt::format("a {} of {}", option, FormatNumber(larger)),
                         .options = {{option, fmt::format("{:.0f}", larger)}}})) {
        return;
      }
      if (!PriceRow(changed, next_.split).memory.fits()) return;
    }
  }

  const ScaleQuestion& question_;
  const ScaleRow& best_;
  const ScaleRow& next_;
  std::vector<ScaleFlip> flips_;
};

}  // namespace

std::vector<Lever> Levers(const ScaleQuestion& question, const ScaleRow& row) {
  std::vector<Lever> levers;
  for (const Upgrade& upgrade : kUpgrades) {
    levers.push_back({upgrade.name, std::string(upgrade.change), row.step() - StepWith(upgrade, question, row)});
  }
  if (row.tp > 1 && !row.measured) levers.push_back(AlgorithmLever(question, row));
  std::ranges::stable_sort(levers, std::greater(), &Lever::saves);
  return levers;
}

bool BoundByReads(const std::vector<Lever>& levers) {
  return std::ranges::find(levers, kMemoryLever, &Lever::name) < std::ranges::find(levers, kComputeLever, &Lever::name);
}

std::optional<std::vector<ScaleFlip>> Flips(const ScaleQuestion& question, const Sweep& sweep,
                                            const std::vector<serving::ServingSetup>& other_engines) {
  if (!sweep.best) return std::nullopt;
  const std::span larger = std::span(sweep.rows).subspan(*sweep.best + 1);
  const auto next = std::ranges::find_if(larger, &ScaleRow::runs);
  if (next == larger.end()) return std::nullopt;
  return FlipFinder(question, sweep.rows[*sweep.best], *next).Find(other_engines);
}

}  // namespace podplan::plan
