#include "diagnose/fleet/trial.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/statistics.h"
#include "diagnose/fleet/measurement.h"
#include "diagnose/nccl/comparison.h"
#include "diagnose/nccl/substrings.h"

namespace podplan::diagnose {
namespace {

constexpr std::size_t kFewestPeers = 3;
constexpr std::size_t kFewestForScatter = 8;
// The default tolerance is five standard deviations, which 20,000 good runs stay within. It is never so wide as to miss
// one NIC of eight, which costs 12.5%.
constexpr double kDeviations = 5;
constexpr double kLeastTolerance = 0.05;
constexpr double kMostTolerance = 0.1;
// Of a link's nominal rate, what perftest and nvbandwidth reach on good hardware, and the loss from that which is a
// fault.
constexpr double kNicShare = 0.95;
constexpr double kCopyShare = 0.82;
constexpr double kProbeTolerance = 0.25;
// The loss from which a copy to or from the host is slow by itself. In one direction good GPUs differ by 9%, and by 26%
// where their SMs make the copy. A PCIe link that came up narrow or slow costs 50%.
constexpr double kOneWayLoss = 0.2;
constexpr double kOneWayLossBySm = 0.3;

using Measured = std::vector<Measurement*>;

struct Pace {
  Bandwidth typical;
  double scatter = 0;
};

// Faults only slow a run down, so the good runs are the fastest sizeable cluster. This starts among the fast ones and
// moves to the middle of their cluster. The scatter comes from its upper half, which no fault touches.
Pace PaceOf(const std::vector<Bandwidth>& rates, double start) {
  constexpr int kSteps = 4;
  constexpr double kDeviationsInMad = 1.4826;
  Pace pace{Percentile(rates, std::ceil(start * (std::ssize(rates) - 1.0)) / std::max(1.0, std::ssize(rates) - 1.0))};
  for (int step = 0; step < kSteps; ++step) {
    std::vector<Bandwidth> near = rates;
    std::erase_if(near, [&](Bandwidth rate) { return std::abs(rate / pace.typical - 1) > kLeastTolerance; });
    if (!near.empty()) pace.typical = Median(near);
  }
  std::vector<double> leads;
  for (const Bandwidth rate : rates) {
    if (rate >= pace.typical && rate < pace.typical * (1 + 2 * kMostTolerance))
      leads.push_back(rate / pace.typical - 1);
  }
  if (!leads.empty()) pace.scatter = kDeviationsInMad * Median(leads);
  return pace;
}

// Gives the tests of NICs a rate at the size that most of them timed, and returns that size. The others move to `rest`.
Bytes RateNicsAtCommonSize(Measured& alike, Measured& rest) {
  std::map<Bytes, int> timed_by;  // Each size at which one ends.
  for (const Measurement* each : alike) timed_by[each->size] = 0;
  // A sweep that was cut short must not hold the others to a size that does not fill the link.
  timed_by.erase(timed_by.begin(), timed_by.lower_bound(std::min(KiB(64), timed_by.rbegin()->first)));
  for (const Measurement* each : alike) {
    for (const auto& [size, row] : each->nic->rows) {
      if (const auto found = timed_by.find(size); found != timed_by.end()) ++found->second;
    }
  }
  const auto rank = [](const auto& entry) { return std::pair(entry.second, entry.first); };
  const Bytes size = std::ranges::max_element(timed_by, {}, rank)->first;
  std::erase_if(alike, [&](Measurement* each) {
    const bool timed = each->RateNicAt(size);
    if (!timed) rest.push_back(each);
    return !timed;
  });
  return size;
}

// Gives the collectives a rate at the largest size that nearly all reach, and returns that size. Those that do not
// cover it move to `rest`.
Bytes RateAtCommonSize(Measured& alike, Measured& rest) {
  constexpr double kWidestReach = 8;
  if (alike.front()->nic != nullptr) return RateNicsAtCommonSize(alike, rest);
  std::vector<Bytes> sizes;
  for (const Measurement* each : alike) sizes.push_back(each->size);
  std::ranges::sort(sizes);
  const Bytes size = *std::ranges::lower_bound(sizes, sizes[sizes.size() / 2] / kWidestReach);
  if (alike.front()->trial.run == nullptr) return size;
  std::vector<std::array<Bandwidth, 3>> rates;  // At that size, a half and a quarter of it.
  std::size_t common = 3;
  std::erase_if(alike, [&](Measurement* each) {
    const Run& run = each->trial.run->run;
    const std::vector<Point> curve = SteadyCurve(run);
    std::array<Bandwidth, 3> own;
    std::size_t found = 0;
    for (Bytes at = size; found < own.size() && TimeAt(curve, at); at /= 2)
      own[found++] = run.Busbw(at, *TimeAt(curve, at));
    if (found == 0) {
      rest.push_back(each);
      return true;
    }
    common = std::min(common, found);
    rates.push_back(own);
    return false;
  });
  for (std::size_t at = 0; at < alike.size(); ++at) {
    alike[at]->trial.rate = Median(std::vector(rates[at].begin(), rates[at].begin() + common));
  }
  return size;
}

// Copies that run at once share the host's memory or a link, and good GPUs get very unequal shares. A matrix that is
// known only by its caption may be of such copies, unless it is between pairs of GPUs.
bool IsContended(const Test::Kind& kind) {
  return kind.load == Load::kCopy && (HasAny(kind.name, {"all_to_", "_to_all", "CPU(", "All GPUs"}) ||
                                      (Has(kind.name, "host") && Has(kind.name, "bidirectional")));
}

std::optional<Bandwidth> ProbeExpected(const Test& test, const hardware::System& system) {
  const std::string& name = test.kind.name;
  if (test.kind.load == Load::kOneNic) {
    const auto network = std::ranges::find_if_not(system.levels, &hardware::Level::scale_up);
    if (network == system.levels.end() || system.nics_per_node == 0 || test.size < KiB(64)) return std::nullopt;
    return network->bandwidth * system.gpus_per_node / system.nics_per_node * test.kind.ports * kNicShare;
  }
  if (IsContended(test.kind)) return std::nullopt;
  if (system.host && (name == "host_to_device_memcpy_ce" || name == "device_to_host_memcpy_ce")) {
    return system.host->bandwidth * kCopyShare;
  }
  const bool direct = name == "device_to_device_memcpy_read_ce" || name == "device_to_device_memcpy_write_ce" ||
                      name.starts_with("multinode_device_to_device_memcpy_");
  if (!direct || system.levels.front().link != hardware::Link::kSwitch) return std::nullopt;
  return system.levels.front().bandwidth * kCopyShare;
}

// By the run nearest to the typical rate, where its diagnosis used the system.
void HoldToSystem(const Measured& timed, const hardware::System* system, Test& test) {
  const Trial& nearest = std::ranges::min(timed, {}, [&](const Measurement* each) {
                           return std::abs(each->trial.rate / test.typical - 1);
                         })->trial;
  test.typical_run = nearest.run;
  if (system == nullptr) return;
  if (nearest.run == nullptr) {
    test.expected = ProbeExpected(test, *system);
    if (!test.expected) return;
    test.against_system =
        test.typical < *test.expected * (1 - kProbeTolerance) ? Verdict::kDegraded : Verdict::kHealthy;
    return;
  }
  const Diagnosis& diagnosis = nearest.run->diagnosis;
  // The model puts a job in as few NVLink domains as it can, and as near each other.
  const bool scattered = test.kind.load != Load::kInside && test.kind.load != Load::kDomain &&
                         nearest.run->run.ranks <= system->ScaleUpGpus() &&
                         system->ScaleUpGpus() > system->gpus_per_node &&
                         !nearest.run->run.clues.IsSet("NCCL_MNNVL_ENABLE=0") && !nearest.route.empty();
  if (!diagnosis.comparison || diagnosis.comparison->expectation.system == nullptr || scattered || test.kind.taper > 1)
    return;
  test.expected = nearest.rate * diagnosis.comparison->top.slowdown();
  test.against_system = Verdict::kHealthy;
  for (const Finding& finding : diagnosis.findings) {
    if (IsAboutSpeed(finding)) test.against_system = std::max(test.against_system, finding.verdict);
  }
}

double DefaultTolerance(const Test& test) {
  // Latency makes smaller sizes waver more.
  const bool sized = test.kind.load != Load::kCopy && test.typical_run != nullptr;
  const double widening = sized ? (MarginAgainstRuns(test.size) - 1) / (MarginAgainstRuns(GiB(1)) - 1) : 1;
  const double least = static_cast<std::size_t>(test.runs) < kFewestForScatter ? kMostTolerance : kLeastTolerance;
  return std::min(0.5, std::clamp(kDeviations * test.scatter, least * widening, kMostTolerance * widening));
}

std::optional<int> HubOf(const Measured& timed) {
  if (timed.front()->kind.hosts < 2) return std::nullopt;
  for (const End& end : timed.front()->trial.ends) {
    const auto has_it = [&](const Measurement* each) {
      return std::ranges::count(each->trial.ends, end.host, &End::host) > 0;
    };
    if (std::ranges::all_of(timed, has_it)) return end.host;
  }
  return std::nullopt;
}

// `timed` is not empty, and all of one kind.
Test Summarised(const Measured& timed, Bytes size, const hardware::System* system) {
  Test test{.kind = timed.front()->kind, .size = size, .runs = static_cast<int>(timed.size())};
  std::vector<Bandwidth> rates;
  std::set<std::vector<End>> peers;
  for (const Measurement* each : timed) {
    rates.push_back(each->trial.rate);
    if (peers.size() < kFewestPeers) peers.insert(each->trial.ends);
  }
  // Some pairs of GPUs are faster than most by design, as where a bridge joins two cards.
  const Pace pace = PaceOf(rates, test.kind.load == Load::kCopy ? 0.5 : 0.85);
  test.typical = test.good = pace.typical;
  test.scatter = pace.scatter;
  if (peers.size() >= kFewestPeers && !IsContended(test.kind)) test.yardstick = Yardstick::kPeers;
  if (test.yardstick == Yardstick::kPeers && test.kind.load == Load::kNetwork) test.hub = HubOf(timed);
  HoldToSystem(timed, system, test);
  test.tolerance = DefaultTolerance(test);
  return test;
}

// A test with too few runs to judge each other falls back on the baseline, then on the system.
void ChooseYardstick(std::optional<double> tolerance, Test& test) {
  test.tolerance = tolerance.value_or(test.tolerance);
  if (test.yardstick == Yardstick::kPeers || IsContended(test.kind)) return;
  if (test.before) {
    test.yardstick = Yardstick::kBaseline;
    test.good = *test.before;
  } else if (test.expected && test.against_system != Verdict::kUnknown) {
    test.yardstick = Yardstick::kSystem;
    test.good = *test.expected;
    // The model's own error comes on top of whatever the user would tolerate. A run that it passes is not slow.
    const double margin =
        test.typical_run != nullptr ? 1 - 1 / test.typical_run->diagnosis.comparison->margin : kProbeTolerance;
    const double passed = test.against_system == Verdict::kHealthy ? 1.01 - test.typical / test.good : 0;
    test.tolerance = std::max({test.tolerance, margin, passed});
  }
}

// Runs over oversubscribed uplinks are compared with each other, but must reach their share of those that avoid them.
void HoldToTaper(std::vector<Test>& tests) {
  std::map<std::pair<Test::Kind, Bytes>, Bandwidth> good;
  for (const Test& test : tests) good[{test.kind, test.size}] = test.good;
  for (Test& test : tests) {
    Test::Kind flat = test.kind;
    flat.taper = 1;
    const auto twin = good.find({flat, test.size});
    if (twin != good.end() && test.yardstick == Yardstick::kPeers)
      test.good = std::max(test.good, twin->second / test.kind.taper);
  }
}

// A run that failed early joins the test that it may be, going by what it got as far as showing.
std::size_t TestOfFailure(const Test::Kind& kind, std::vector<Test>& tests) {
  const auto may_be = [&](const Test& test) {
    const Test::Kind& other = test.kind;
    return other.load == kind.load && other.hosts == kind.hosts && other.rings == kind.rings &&
           (kind.name.empty() || kind.name == other.name) && (kind.gpu.empty() || kind.gpu == other.gpu);
  };
  const auto found = static_cast<std::size_t>(std::ranges::find_if(tests, may_be) - tests.begin());
  if (found == tests.size()) tests.push_back({.kind = kind, .tolerance = kMostTolerance});
  ++tests[found].runs;
  return found;
}

bool Failed(const Measurement& measured) {
  if (measured.nic != nullptr) return false;
  return measured.trial.run != nullptr ? measured.size == Bytes(0) : measured.trial.failed();
}

// The name of the same copy in the other direction; empty unless it is between one GPU and its host.
std::string OtherDirection(const Test::Kind& kind) {
  const std::string down = "host_to_device_", up = "device_to_host_";
  if (kind.name.starts_with(down)) return up + kind.name.substr(down.size());
  return kind.name.starts_with(up) ? down + kind.name.substr(up.size()) : "";
}

// A small loss in one direction only comes from where the host's buffer lies, and not from the GPU's link.
void ExcuseOneWayCopies(Trials& trials) {
  std::set<std::pair<std::string, End>> slow;
  for (const Trial& trial : trials.trials) {
    if (trial.slow) slow.emplace(trials.tests[trial.test].kind.name, trial.ends.front());
  }
  for (Trial& trial : trials.trials) {
    const std::string other = trial.slow ? OtherDirection(trials.tests[trial.test].kind) : "";
    if (other.empty() || slow.contains({other, trial.ends.front()})) continue;
    trial.slow = trial.speed <= 1 - (other.ends_with("_sm") ? kOneWayLossBySm : kOneWayLoss);
  }
}

Trials Judge(Measurements measured, std::vector<Test> tests, bool default_tolerance) {
  HoldToTaper(tests);
  Trials trials{.gpus_per_host = measured.gpus_per_host, .unplaced = measured.unplaced};
  trials.trials.reserve(measured.all.size());
  for (Measurement& each : measured.all) {
    Trial& trial = trials.trials.emplace_back(std::move(each.trial));
    if (trial.failed()) trial.test = TestOfFailure(each.kind, tests);
    const Test& test = tests[trial.test];
    trial.judged = trial.failed() || test.yardstick != Yardstick::kNone;
    trial.speed = trial.failed() ? 0 : trial.rate / test.good;
    trial.slow = trial.judged && trial.speed < 1 - test.tolerance;
  }
  trials.tests = std::move(tests);
  if (default_tolerance) ExcuseOneWayCopies(trials);
  return trials;
}

}  // namespace

TrialsThenAndNow MakeTrials(const Pile& now, const Pile& earlier, const hardware::System* system,
                            std::optional<double> tolerance, Site& site) {
  Measurements today = Measure(now, system, site);
  Measurements before = Measure(earlier, system, site);
  std::map<Test::Kind, Measured> by_kind;
  for (Measurements* pile : {&today, &before}) {
    for (Measurement& each : pile->all) {
      each.earlier = pile == &before;
      if (!Failed(each)) by_kind[each.kind].push_back(&each);
    }
  }
  std::vector<Test> tests, earlier_tests;
  for (auto& [kind, alike] : by_kind) {
    for (Measured rest; !alike.empty(); alike = std::exchange(rest, {})) {
      const Bytes size = RateAtCommonSize(alike, rest);
      Measured recent, old;
      for (Measurement* each : alike) {
        (each->earlier ? old : recent).push_back(each);
        each->trial.test = (each->earlier ? earlier_tests : tests).size();
      }
      if (!old.empty()) ChooseYardstick(tolerance, earlier_tests.emplace_back(Summarised(old, size, system)));
      if (recent.empty()) continue;
      Test& test = tests.emplace_back(Summarised(recent, size, system));
      if (!old.empty()) test.before = earlier_tests.back().typical;
      ChooseYardstick(tolerance, test);
    }
  }
  return {Judge(std::move(today), std::move(tests), !tolerance),
          Judge(std::move(before), std::move(earlier_tests), !tolerance)};
}

}  // namespace podplan::diagnose
