#include "fit/levels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "collective/communicator.h"
#include "collective/ideal.h"
#include "collective/methods.h"
#include "fit/solver.h"

namespace podplan::fit {
namespace {

using collective::Op;
using hardware::Scheme;

// Neighbouring rows err together, so each counts as less than an independent measurement.
constexpr double kRowWeight = 0.15;
// NCCL picks an algorithm from a table of its own, which knows nothing of the site, so at some sizes it runs a slower
// one than it has. Explaining such rows would slow down the algorithms that did not run, and larger jobs do run those.
// So rows this much slower than the fit get only a part of their weight.
constexpr double kSlowRow = 1.15;
constexpr double kSlowRowShare = 0.5;
constexpr int kDiscountPasses = 2;
// A network that starts too fast hides behind the scale-up links, where no small step finds it.
constexpr std::array kNetworkStarts = {1.0, 0.3, 0.1};
constexpr double kClearlyBetter = 0.85;  // As a share of the loss.
// A figure is settled if making it 25% better moves some time by this much of that.
constexpr double kProbe = 1.25;
constexpr double kSettlesLatency = 0.15;
constexpr double kSettlesBandwidth = 0.4;

// One factor that the fit may apply to the start.
struct Knob {
  enum class Kind { kLaunch, kLatency, kBandwidth, kCorrection };
  Kind kind;
  // A latency or bandwidth moves this level and those of the same kind beyond it; a correction, all of the kind.
  std::size_t level = 0;
  std::vector<Scheme> schemes;
  double hardware::Correction::*term = nullptr;
};

void Hold(Unknown& unknown, double value) { unknown.least = unknown.most = value; }

bool Exercises(Op op, Scheme scheme) {
  if (op == Op::kAllToAll || op == Op::kSendRecv) return scheme == Scheme::kDirect;
  return op == Op::kAllReduce ? scheme != Scheme::kDirect : scheme <= Scheme::kRingSimple;
}

bool PairsOnly(const std::vector<Sweep>& sweeps, const hardware::System& system) {
  bool crossed = false;
  for (const Sweep& sweep : sweeps) {
    const collective::Layout layout(system, sweep.group, HopsOf(system, sweep.group));
    if (layout.domains() == 1) continue;
    if (layout.domains() > 2 || layout.ranks() == 2 || sweep.op != Op::kAllReduce) return false;
    crossed = true;
  }
  return crossed;
}

class LevelFit {
 public:
  LevelFit(const std::vector<Sweep>& sweeps, hardware::System start, const LevelPriors& priors,
           const evidence::Constants& constants)
      : sweeps_(sweeps), start_(std::move(start)), constants_(constants), widest_(start_.levels.size()) {
    start_.launch = collective::LaunchOverhead(start_, constants);
    for (const Sweep& sweep : sweeps) {
      const int span = collective::Span(start_, sweep.group);
      const int level = start_.LevelSpanning(span);
      widest_[level] = std::max(widest_[level], span);
      for (const Sweep::Row& row : sweep.rows) problem_.measured.push_back(row.time.value());
      problem_.weights.resize(problem_.measured.size(), kRowWeight);
    }
    problem_.predict = [this](const std::vector<double>& factors) { return Predict(factors); };
    AddKnobs(priors);
  }
  LevelFit(const LevelFit&) = delete;
  LevelFit& operator=(const LevelFit&) = delete;

  FittedLevels Run() {
    std::vector<double> factors = BestOfStarts();
    FittedLevels fitted{.levels = std::vector<LevelEvidence>(start_.levels.size())};
    const std::vector<double> first = factors;
    for (std::size_t index = 0; index < knobs_.size(); ++index) {
      const Knob& knob = knobs_[index];
      if (knob.kind == Knob::Kind::kCorrection) continue;
      LevelEvidence& evidence = fitted.levels[knob.level];
      const bool is_bandwidth = knob.kind == Knob::Kind::kBandwidth;
      bool& settled = knob.kind == Knob::Kind::kLaunch ? fitted.launch
                      : is_bandwidth                   ? evidence.bandwidth
                                                       : evidence.latency;
      settled = Settles(index, first);
      if (settled) continue;
      // The runs still show that a link is at least as fast as what passed through it.
      factors[index] = is_bandwidth ? std::max(1.0, factors[index]) : 1;
      Hold(problem_.unknowns[index], factors[index]);
    }
    for (int pass = 0; pass < kDiscountPasses; ++pass) {
      DiscountSlowRows(factors);
      factors = Solve(problem_, factors).values;
    }
    fitted.system = Finished(factors);
    for (std::size_t level = 0; level < widest_.size(); ++level) fitted.levels[level].reached = widest_[level] > 0;
    return fitted;
  }

 private:
  bool SameKind(std::size_t a, std::size_t b) const {
    return start_.levels[a].scale_up() == start_.levels[b].scale_up();
  }
  bool FirstOfKind(std::size_t level) const { return level == 0 || !SameKind(level - 1, level); }

  // Whether a run ends on `level` or beyond; with `same_kind`, on that kind of link.
  bool Crossed(std::size_t level, bool same_kind) const {
    for (std::size_t outer = level; outer < widest_.size(); ++outer) {
      if (widest_[outer] > 0 && (!same_kind || SameKind(level, outer))) return true;
    }
    return false;
  }

  void Add(const Knob& knob, double spread, double most = kWidestFactor) {
    if (spread == 0) return;
    knobs_.push_back(knob);
    problem_.unknowns.push_back({1, spread, 1 / kWidestFactor, most});
  }

  void AddKnobs(const LevelPriors& priors) {
    Add({Knob::Kind::kLaunch}, priors.launch);
    for (std::size_t level = 0; level < widest_.size(); ++level) {
      const bool first = FirstOfKind(level);
      if (first ? !Crossed(level, false) : widest_[level] == 0) continue;
      const bool inside = start_.levels[level].scale_up();
      const bool in_view = Crossed(level, true);
      const LevelPriors::Link& first_of_kind = inside ? priors.first_scale_up : priors.first_network;
      const LevelPriors::Link& link = !in_view ? priors.passed_through : first ? first_of_kind : priors.outer;
      Add({Knob::Kind::kLatency, level}, link.latency);
      Add({Knob::Kind::kBandwidth, level}, link.bandwidth);
      if (first && in_view) AddCorrections(level, inside ? priors.scale_up : priors.network);
    }
  }

  // The priors are centred on no correction. One left by an earlier fit would let each repeat stray further.
  void Forget(std::size_t level, const std::vector<Scheme>& schemes) {
    for (std::size_t at = level; at < start_.levels.size() && SameKind(level, at); ++at) {
      for (const Scheme scheme : schemes) start_.levels[at].corrections.erase(scheme);
    }
  }

  void AddCorrections(std::size_t level, const std::vector<LevelPriors::Correction>& priors) {
    for (const LevelPriors::Correction& prior : priors) {
      const auto exercised = [&](const Sweep& sweep) {
        return std::ranges::any_of(prior.schemes, [&](Scheme scheme) { return Exercises(sweep.op, scheme); });
      };
      if (std::ranges::none_of(sweeps_, exercised)) continue;
      Forget(level, prior.schemes);
      const auto knob = [&](double hardware::Correction::*term) {
        return Knob{Knob::Kind::kCorrection, level, prior.schemes, term};
      };
      Add(knob(&hardware::Correction::latency), prior.latency);
      Add(knob(&hardware::Correction::bandwidth), prior.bandwidth, prior.most_bandwidth);
      Add(knob(&hardware::Correction::ramp), prior.ramp);
    }
  }

  hardware::System SystemAt(const std::vector<double>& factors) const {
    hardware::System system = start_;
    *system.launch *= factors.front();
    for (std::size_t index = 1; index < knobs_.size(); ++index) {
      const Knob& knob = knobs_[index];
      for (std::size_t at = knob.level; at < system.levels.size() && SameKind(knob.level, at); ++at) {
        hardware::Level& level = system.levels[at];
        if (knob.kind == Knob::Kind::kLatency) level.latency *= factors[index];
        if (knob.kind == Knob::Kind::kBandwidth) level.bandwidth *= factors[index];
        for (const Scheme scheme : knob.schemes) level.corrections[scheme].*knob.term *= factors[index];
      }
    }
    return system;
  }

  std::vector<double> Predict(const std::vector<double>& factors) const {
    const hardware::System system = SystemAt(factors);
    std::vector<double> times;
    times.reserve(problem_.measured.size());
    for (const Sweep& sweep : sweeps_) {
      const collective::Communicator ranks(system, sweep.group, collective::Library::kNccl, &constants_);
      const std::vector<double> own = sweep.TimesOn(ranks);
      times.insert(times.end(), own.begin(), own.end());
    }
    return times;
  }

  // First the levels' own figures, then everything.
  Solution FitFrom(Problem problem, const std::vector<double>& factors) const {
    const std::vector<Unknown> all = problem.unknowns;
    for (std::size_t index = 0; index < knobs_.size(); ++index) {
      if (knobs_[index].kind == Knob::Kind::kCorrection) Hold(problem.unknowns[index], 1);
    }
    const std::vector<double> coarse = Solve(problem, factors).values;
    problem.unknowns = all;
    return Solve(problem, coarse);
  }

  // A run that the scale-up links hold back fits a network of just that speed too, so the start's network stands
  // unless another fits clearly better.
  std::vector<double> BestOfStarts() const {
    std::vector<double> factors(knobs_.size(), 1);
    const auto knob = std::ranges::find_if(knobs_, [&](const Knob& one) {
      return one.kind == Knob::Kind::kBandwidth && !start_.levels[one.level].scale_up();
    });
    if (knob == knobs_.end()) return FitFrom(problem_, factors).values;
    const auto network = knob - knobs_.begin();
    Problem held = problem_;
    Hold(held.unknowns[network], 1);
    Solution best = FitFrom(held, factors);
    best.loss *= kClearlyBetter;
    for (const double share : kNetworkStarts) {
      factors[network] = share;
      Solution fitted = FitFrom(problem_, factors);
      if (fitted.loss < best.loss) best = std::move(fitted);
    }
    return best.values;
  }

  void DiscountSlowRows(const std::vector<double>& factors) {
    const std::vector<double> times = Predict(factors);
    for (std::size_t row = 0; row < times.size(); ++row) {
      problem_.weights[row] = kRowWeight * (problem_.measured[row] > times[row] * kSlowRow ? kSlowRowShare : 1);
    }
  }

  // The collectives run on `level`, or beyond it on the same kind of link, and those that are priced alike.
  std::vector<std::string> CollectivesOn(std::size_t level) const {
    std::vector<std::string> names = collective::kOps.All();
    std::erase_if(names, [&](const std::string& name) {
      if (std::ranges::count(start_.levels[level].calibrated_for, name) > 0) return false;
      return std::ranges::none_of(sweeps_, [&](const Sweep& sweep) {
        const std::size_t end = start_.LevelSpanning(collective::Span(start_, sweep.group));
        return end >= level && SameKind(level, end) && Twin(sweep.op) == Twin(collective::kOps.Parse(name, name));
      });
    });
    return names;
  }

  // A latency shows in a run's smallest message, and a bandwidth in its largest.
  bool Settles(std::size_t index, std::vector<double> factors) const {
    const Knob& knob = knobs_[index];
    const bool is_bandwidth = knob.kind == Knob::Kind::kBandwidth;
    if (!Crossed(knob.level, true)) return false;
    const std::vector<double> before = Predict(factors);
    factors[index] *= is_bandwidth ? kProbe : 1 / kProbe;
    const std::vector<double> after = Predict(factors);
    std::size_t first = 0;
    for (const Sweep& sweep : sweeps_) {
      const std::size_t row = first + (is_bandwidth ? sweep.rows.size() - 1 : 0);
      const double effect = std::log(before[row] / after[row]) / std::log(kProbe);
      if (effect >= (is_bandwidth ? kSettlesBandwidth : kSettlesLatency)) return true;
      first += sweep.rows.size();
    }
    return false;
  }

  hardware::System Finished(std::vector<double> factors) const {
    for (double& factor : factors) factor = std::abs(factor - 1) < 0.002 ? 1 : factor;
    hardware::System system = SystemAt(factors);
    system.launch = Seconds(Rounded(system.launch->value()));
    for (std::size_t at = 0; at < system.levels.size(); ++at) {
      hardware::Level& level = system.levels[at];
      level.latency = Seconds(Rounded(level.latency.value()));
      level.bandwidth = Bandwidth(Rounded(level.bandwidth.value()));
      for (auto& [scheme, terms] : level.corrections) {
        terms = {Rounded(terms.latency), Rounded(terms.bandwidth), Rounded(terms.ramp)};
      }
      const bool moved = !level.corrections.empty();
      if (std::ranges::none_of(system.levels, &hardware::Level::switch_reduction))
        level.corrections.erase(Scheme::kNvls);
      std::erase_if(level.corrections, [](const auto& entry) {
        return entry.second.latency == 1 && entry.second.bandwidth == 1 && entry.second.ramp == 1;
      });
      if (Crossed(at, true)) {
        // Only an earlier fit lists collectives, and what that one covered still counts.
        const hardware::Level& earlier = start_.levels[at];
        const int covered = earlier.calibrated_for.empty() ? 0 : earlier.calibrated_up_to.value_or(0);
        level.calibrated_up_to = std::max(covered, widest_[at] > 0 ? widest_[at] : *level.gpus);
        level.calibrated_for = CollectivesOn(at);
      } else if (moved && !FirstOfKind(at)) {
        level.calibrated_up_to = 0;
      }
    }
    return system;
  }

  const std::vector<Sweep>& sweeps_;
  hardware::System start_;
  const evidence::Constants& constants_;
  std::vector<int> widest_;  // For each level, the GPUs spanned by the largest run that ends on it; 0 if none does.
  std::vector<Knob> knobs_;  // The launch overhead first.
  Problem problem_;
};

}  // namespace

FittedLevels FitLevels(const std::vector<Sweep>& sweeps, const hardware::System& start, const LevelPriors& priors,
                       const evidence::Constants& constants) {
  FittedLevels fitted = LevelFit(sweeps, start, priors, constants).Run();
  if (!fitted.launch) fitted.system.launch = start.launch;
  fitted.pairs_only = PairsOnly(sweeps, start);
  for (std::size_t level = 0; level < start.levels.size(); ++level) {
    if (fitted.pairs_only && !start.levels[level].scale_up()) fitted.levels[level].bandwidth = false;
  }
  return fitted;
}

}  // namespace podplan::fit
