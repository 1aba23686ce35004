#include "diagnose/nccl/calibration.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "collective/communicator.h"
#include "collective/ideal.h"
#include "collective/methods.h"
#include "fit/robust_fit.h"

namespace podplan::diagnose {
namespace {

using collective::Op;
using hardware::Scheme;

// Neighbouring rows err together, so each counts as less than an independent measurement.
constexpr double kRowWeight = 0.15;
// NCCL picks an algorithm from a table of its own, which knows nothing of the site, so at some sizes it runs a slower
// one than it has. Explaining such rows would slow down the algorithms that did not run, and larger jobs do run those.
// So rows this much slower than the fit get only a part of their weight.
constexpr double kSlowRow = 1.15;
constexpr double kSlowRowShare = 0.25;
constexpr int kDiscountPasses = 2;
constexpr double kWidestFactor = 1000;
// A network that starts too fast hides behind the scale-up links, where no small step finds it.
constexpr std::array kNetworkStarts = {1.0, 0.3, 0.1};
constexpr double kClearlyBetter = 0.85;  // As a share of the loss.
// A figure is settled if making it 25% better moves some time by this much of that.
constexpr double kProbe = 1.25;
constexpr double kSettlesLatency = 0.15;
constexpr double kSettlesBandwidth = 0.4;

// How far a site's software may be expected to move the terms of some schemes together, as natural logarithms.
struct Freedom {
  std::vector<Scheme> schemes;
  double latency = 0;
  double bandwidth = 0;
  double ramp = 0;
  double most_bandwidth = kWidestFactor;  // Schemes that already run near the line rate cannot go much faster.
};

std::vector<Freedom> Freedoms(bool inside) {
  using enum Scheme;
  if (inside) {
    return {{{kRingLl, kTreeLl}, 0.1, 0.3, 0.5},
            {{kRingLl128, kTreeLl128}, 0.25, 0.15, 0.7},
            {{kRingSimple, kTreeSimple}, 0.25, 0.03, 1},
            {{kNvls}, 0.2, 0.1, 0.7},
            {{kDirect}, 0.25, 0.1, 1}};
  }
  return {{{kRingLl, kTreeLl}, 0, 0.8, 0},
          {{kRingLl128, kTreeLl128}, 0.25, 0.8, 0},
          {{kRingSimple, kTreeSimple, kNvls}, 0.25, 0, 0},
          {{kRingLl, kRingLl128, kRingSimple}, 0.5, 0, 0},
          {{kTreeLl, kTreeLl128, kTreeSimple, kNvls}, 0, 0, 0.5},
          {{kRingLl}, 0.6, 0.4, 0},
          {{kRingLl128}, 0.6, 0.4, 0.7},
          {{kRingSimple}, 0.6, 0, 1},
          {{kTreeLl}, 0.15, 0.4, 0.5},
          {{kTreeLl128}, 0.15, 0.4, 0.5},
          {{kTreeSimple}, 0.15, 0.03, 0.3, 1.2},
          {{kTwoNodeTree}, 0.15, 0.3, 0.15, 1},
          {{kNvls}, 0.3, 0.05, 0.5, 1.03},
          {{kDirect}, 0.5, 0.2, 1, 1.1}};
}

// One factor that the fit may apply to the start.
struct Knob {
  enum class Kind { kLaunch, kLatency, kBandwidth, kCorrection };
  Kind kind;
  // A latency or bandwidth moves this level and those of the same kind beyond it; a correction, all of the kind.
  std::size_t level = 0;
  std::vector<Scheme> schemes;
  double hardware::Correction::*term = nullptr;
};

double Rounded(double value) { return std::stod(fmt::format("{:.4g}", value)); }

void Hold(fit::Unknown& unknown, double value) { unknown.least = unknown.most = value; }

bool Exercises(Op op, Scheme scheme) {
  if (op == Op::kAllToAll || op == Op::kSendRecv) return scheme == Scheme::kDirect;
  return op == Op::kAllReduce ? scheme != Scheme::kDirect : scheme <= Scheme::kRingSimple;
}

bool PairsOnly(const std::vector<Sample>& samples, const hardware::System& system) {
  bool crossed = false;
  for (const Sample& sample : samples) {
    const collective::Layout layout(system, sample.group, HopsOf(system, sample.group));
    if (layout.domains() == 1) continue;
    if (layout.domains() > 2 || layout.ranks() == 2 || sample.op != Op::kAllReduce) return false;
    crossed = true;
  }
  return crossed;
}

class Calibrator {
 public:
  Calibrator(const std::vector<Sample>& samples, hardware::System start, const evidence::Constants& constants)
      : samples_(samples), start_(std::move(start)), constants_(constants), widest_(start_.levels.size()) {
    start_.launch = collective::LaunchOverhead(start_, constants);
    for (const Sample& sample : samples) {
      const int span = collective::Span(start_, sample.group);
      const int level = start_.LevelSpanning(span);
      widest_[level] = std::max(widest_[level], span);
      for (const Point& point : sample.curve) problem_.measured.push_back(point.time.value());
      problem_.weights.resize(problem_.measured.size(), kRowWeight);
    }
    problem_.predict = [this](const std::vector<double>& factors) { return Predict(factors); };
    AddKnobs();
  }
  Calibrator(const Calibrator&) = delete;
  Calibrator& operator=(const Calibrator&) = delete;

  Calibration Run() {
    std::vector<double> factors = BestOfStarts();
    Calibration calibration{.levels = std::vector<LevelEvidence>(start_.levels.size())};
    const std::vector<double> first = factors;
    for (std::size_t index = 0; index < knobs_.size(); ++index) {
      const Knob& knob = knobs_[index];
      if (knob.kind == Knob::Kind::kCorrection) continue;
      LevelEvidence& evidence = calibration.levels[knob.level];
      const bool is_bandwidth = knob.kind == Knob::Kind::kBandwidth;
      bool& settled = knob.kind == Knob::Kind::kLaunch ? calibration.launch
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
      factors = fit::RobustFit(problem_, factors).values;
    }
    calibration.system = Finished(factors);
    for (std::size_t level = 0; level < widest_.size(); ++level) calibration.levels[level].reached = widest_[level] > 0;
    return calibration;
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

  void AddKnobs() {
    Add({Knob::Kind::kLaunch}, 0.7);
    for (std::size_t level = 0; level < widest_.size(); ++level) {
      const bool first = FirstOfKind(level);
      if (first ? !Crossed(level, false) : widest_[level] == 0) continue;
      const bool inside = start_.levels[level].scale_up();
      const bool in_view = Crossed(level, true);
      Add({Knob::Kind::kLatency, level}, !in_view ? 0.05 : inside || !first ? 0.3 : 1);
      Add({Knob::Kind::kBandwidth, level}, !in_view ? 0.1 : first ? 1 : 0.3);
      if (first && in_view) AddCorrections(level, inside);
    }
  }

  void AddCorrections(std::size_t level, bool inside) {
    for (const Freedom& freedom : Freedoms(inside)) {
      const auto exercised = [&](const Sample& sample) {
        return std::ranges::any_of(freedom.schemes, [&](Scheme scheme) { return Exercises(sample.op, scheme); });
      };
      if (std::ranges::none_of(samples_, exercised)) continue;
      const auto knob = [&](double hardware::Correction::*term) {
        return Knob{Knob::Kind::kCorrection, level, freedom.schemes, term};
      };
      Add(knob(&hardware::Correction::latency), freedom.latency);
      Add(knob(&hardware::Correction::bandwidth), freedom.bandwidth, freedom.most_bandwidth);
      Add(knob(&hardware::Correction::ramp), freedom.ramp);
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
    for (const Sample& sample : samples_) {
      const collective::Communicator ranks(system, sample.group, collective::Library::kNccl, &constants_);
      for (const Point& point : sample.curve) times.push_back(ranks.Price(sample.op, point.size).time().value());
    }
    return times;
  }

  // First the levels' own figures, then everything.
  fit::Fitted FitFrom(fit::FitProblem problem, const std::vector<double>& factors) const {
    const std::vector<fit::Unknown> all = problem.unknowns;
    for (std::size_t index = 0; index < knobs_.size(); ++index) {
      if (knobs_[index].kind == Knob::Kind::kCorrection) Hold(problem.unknowns[index], 1);
    }
    const std::vector<double> coarse = fit::RobustFit(problem, factors).values;
    problem.unknowns = all;
    return fit::RobustFit(problem, coarse);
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
    fit::FitProblem held = problem_;
    Hold(held.unknowns[network], 1);
    fit::Fitted best = FitFrom(held, factors);
    best.loss *= kClearlyBetter;
    for (const double share : kNetworkStarts) {
      factors[network] = share;
      fit::Fitted fitted = FitFrom(problem_, factors);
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
      return std::ranges::none_of(samples_, [&](const Sample& sample) {
        const std::size_t end = start_.LevelSpanning(collective::Span(start_, sample.group));
        return end >= level && SameKind(level, end) && Twin(sample.op) == Twin(collective::kOps.Parse(name, name));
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
    for (const Sample& sample : samples_) {
      const std::size_t row = first + (is_bandwidth ? sample.curve.size() - 1 : 0);
      const double effect = std::log(before[row] / after[row]) / std::log(kProbe);
      if (effect >= (is_bandwidth ? kSettlesBandwidth : kSettlesLatency)) return true;
      first += sample.curve.size();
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
        level.calibrated_up_to = widest_[at] > 0 ? widest_[at] : *level.gpus;
        level.calibrated_for = CollectivesOn(at);
      } else if (moved && !FirstOfKind(at)) {
        level.calibrated_up_to = 0;
      }
    }
    return system;
  }

  const std::vector<Sample>& samples_;
  hardware::System start_;
  const evidence::Constants& constants_;
  std::vector<int> widest_;  // For each level, the GPUs spanned by the largest run that ends on it; 0 if none does.
  std::vector<Knob> knobs_;  // The launch overhead first.
  fit::FitProblem problem_;
};

}  // namespace

Calibration Calibrate(const std::vector<Sample>& samples, const hardware::System& start,
                      const evidence::Constants& constants) {
  Calibration calibration = Calibrator(samples, start, constants).Run();
  if (!calibration.launch) calibration.system.launch = start.launch;
  calibration.pairs_only = PairsOnly(samples, start);
  for (std::size_t level = 0; level < start.levels.size(); ++level) {
    if (calibration.pairs_only && !start.levels[level].scale_up()) calibration.levels[level].bandwidth = false;
  }
  return calibration;
}

}  // namespace podplan::diagnose
