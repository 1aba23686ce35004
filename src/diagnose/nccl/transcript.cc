#include "diagnose/nccl/transcript.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "base/arithmetic.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/statistics.h"
#include "base/text.h"

namespace podplan::diagnose {
namespace {

using collective::Op;

enum class Factor { kOne, kOthers, kTwiceOthers };  // busbw / algbw: 1, (n-1)/n or 2(n-1)/n.

// How each test's table looks.
struct Test {
  std::string_view program;
  std::string_view name;
  std::optional<Op> op;
  Factor factor;
  bool reduces;
  bool rooted;
  bool sharded;  // size = count * width * ranks.
  bool checks_in_place;
};

// A program whose name ends in another's comes first. Some versions of sendrecv print "sum".
constexpr Test kTests[] = {
    {"all_reduce", "all_reduce", Op::kAllReduce, Factor::kTwiceOthers, true, false, false, true},
    {"all_gather", "all_gather", Op::kAllGather, Factor::kOthers, false, false, true, true},
    {"reduce_scatter", "reduce_scatter", Op::kReduceScatter, Factor::kOthers, true, false, true, true},
    {"alltoall", "all_to_all", Op::kAllToAll, Factor::kOthers, false, false, true, false},
    {"broadcast", "broadcast", Op::kBroadcast, Factor::kOne, false, true, false, true},
    {"reduce", "reduce", Op::kReduce, Factor::kOne, true, true, false, true},
    {"sendrecv", "send_recv", Op::kSendRecv, Factor::kOne, false, false, false, false},
    {"gather", "gather", std::nullopt, Factor::kOthers, false, true, true, true},
    {"scatter", "scatter", std::nullopt, Factor::kOthers, false, true, true, true},
    {"hypercube", "hypercube", std::nullopt, Factor::kOne, false, false, true, true},
    {"alltoallv", "all_to_all_v", std::nullopt, Factor::kOthers, false, false, true, false},
};

double FactorAt(Factor factor, int ranks) {
  if (factor == Factor::kOne) return 1;
  return collective::BusFactor(factor == Factor::kOthers ? Op::kAllGather : Op::kAllReduce, ranks);
}

// The values of busbw / algbw that the printed digits allow.
struct Ratio {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();

  bool Allows(double value) const { return low <= value && value <= high; }
  bool known() const { return high - low < 0.2; }
};

Ratio RatioOf(const PrintedHalf& half) {
  const auto rounding = [](Bandwidth rate) { return rate < GBps(1000) ? GBps(0.0051) : rate * 1e-4; };
  if (half.algbw <= rounding(half.algbw)) return {};
  return {(half.busbw - rounding(half.busbw)) / (half.algbw + rounding(half.algbw)),
          (half.busbw + rounding(half.busbw)) / (half.algbw - rounding(half.algbw))};
}

Ratio PrintedRatio(const std::vector<PrintedRow>& rows) {
  std::vector<const PrintedHalf*> halves;
  for (const PrintedRow& row : rows) {
    halves.push_back(&row.first);
    if (row.second) halves.push_back(&*row.second);
  }
  // The sharpest first, so that a row edited by hand is outvoted.
  std::ranges::stable_sort(halves, std::greater(), &PrintedHalf::algbw);
  Ratio ratio;
  for (const PrintedHalf* half : halves) {
    const auto [low, high] = RatioOf(*half);
    if (low <= ratio.high && high >= ratio.low) ratio = {std::max(low, ratio.low), std::min(high, ratio.high)};
  }
  return ratio;
}

// A row that one run cannot have printed with the others. Its busbw / algbw gives another rank count, or its algbw and
// time another size. A lone one among many is a slip of the paste, unless it is among those that decide the verdict.
const PrintedRow* Dissenter(const Transcript& transcript, const Ratio& ratio) {
  constexpr double kSlack = 1.1;  // For times printed with three digits, and for halves timed differently.
  constexpr std::size_t kDecidingRows = 3;
  std::vector<const PrintedRow*> telling;
  for (const PrintedRow& row : transcript.rows) {
    if (row.first.algbw >= GBps(0.1)) telling.push_back(&row);
  }
  if (telling.size() < 2 || transcript.cpu_time) return nullptr;
  const auto share = [](const PrintedRow* row) { return row->first.algbw / (row->size / row->first.time); };
  std::vector<double> shares(telling.size());
  std::ranges::transform(telling, shares.begin(), share);
  const double usual_share = Median(shares);
  const auto dissents = [&](const PrintedRow* row) {
    const Ratio own = RatioOf(row->first);
    return own.low > ratio.high * kSlack || own.high * kSlack < ratio.low ||
           std::max(share(row) / usual_share, usual_share / share(row)) > kSlack;
  };
  const auto last = std::find_if(telling.rbegin(), telling.rend(), dissents);
  const bool many = 4 * std::ranges::count_if(telling, dissents) >= std::ssize(telling);
  return last != telling.rend() && (many || last - telling.rbegin() < std::ptrdiff_t{kDecidingRows}) ? *last : nullptr;
}

// What the table alone shows.
struct Shape {
  const PrintedRow* largest = nullptr;  // Null without a row above zero.
  Ratio ratio;
  int shards = 0;  // size / (count * width), where that is whole.

  bool zero_busbw() const { return ratio.high < 0.1; }
  // In place, one rank has nothing to do, and so outruns any GPU's memory.
  bool instant() const { return largest != nullptr && largest->second && largest->second->algbw > GBps(50'000); }
  bool sharded() const { return shards > 1 || (ratio.known() && ratio.high < 1); }
};

Shape ShapeOf(const std::vector<PrintedRow>& rows) {
  Shape shape{.ratio = PrintedRatio(rows)};
  const auto largest = std::ranges::max_element(rows, {}, &PrintedRow::size);
  if (largest == rows.end() || largest->size == Bytes(0)) return shape;
  shape.largest = &*largest;
  const double shards = largest->size / largest->counted;
  if (shards <= kMostGpus && shards == std::round(shards)) shape.shards = static_cast<int>(shards);
  return shape;
}

bool Fits(const Test& test, const Shape& shape, std::optional<int> listed_ranks) {
  if (shape.largest == nullptr) return true;
  const PrintedRow& row = *shape.largest;
  if (test.rooted != row.rooted || (test.reduces != row.reduces && test.op != Op::kSendRecv)) return false;
  if (row.first.wrong && row.second && test.checks_in_place != row.second->wrong.has_value()) return false;
  if (shape.zero_busbw()) return test.factor != Factor::kOne;
  if (listed_ranks == 1) return true;
  if (test.sharded != shape.sharded()) return false;
  if (test.factor == Factor::kOne) return shape.ratio.Allows(1);
  if (test.factor == Factor::kOthers) return shape.ratio.low <= 1;
  return !(listed_ranks > 2 && shape.ratio.high < 1.3) && shape.ratio.high >= 1;
}

std::vector<const Test*> Candidates(const Transcript& transcript, const Shape& shape, std::optional<int> listed_ranks,
                                    std::vector<std::string>& inferred) {
  std::vector<const Test*> fitting;
  std::vector<const Test*> named;
  for (const Test& test : kTests) {
    if (test.name == transcript.banner) return {&test};
    if (!Fits(test, shape, listed_ranks)) continue;
    if (transcript.launch.tests.contains(std::string(test.name))) named.push_back(&test);
    // The two rare tests look like common ones, and are believed only when named.
    if (test.name != "hypercube" && test.name != "all_to_all_v") fitting.push_back(&test);
  }
  if (named.size() == 1) return named;
  if (shape.largest == nullptr) return {};
  if (fitting.size() == 1) {
    inferred.push_back(fmt::format("The log does not name its test; its columns fit only {}.", fitting[0]->name));
  } else if (!fitting.empty()) {
    std::vector<std::string> names;
    names.reserve(fitting.size());
    for (const Test* test : fitting) names.emplace_back(test->name);
    inferred.push_back(fmt::format("The log does not name its test; its columns fit {}.", Join(names, " or ")));
  }
  return fitting;
}

// The rank count that explains the ratio. Where the digits allow several, the one with the most factors of two.
std::optional<int> RanksFromRatio(Factor factor, const Ratio& ratio, std::vector<std::string>& inferred) {
  const double limit = factor == Factor::kOthers ? 1 : 2;
  if (factor == Factor::kOne || !ratio.known() || ratio.high >= limit) return std::nullopt;
  const double least = std::ceil(limit / (limit - ratio.low));
  const double most = std::floor(limit / (limit - ratio.high));
  if (least > most || most > 1.5 * least || most > kMostGpus) return std::nullopt;
  auto ranks = static_cast<unsigned>(most);
  while ((ranks & (ranks - 1)) >= least) ranks &= ranks - 1;
  inferred.push_back(least == most
                         ? fmt::format("busbw / algbw gives {} ranks.", ranks)
                         : fmt::format("busbw / algbw gives {} to {} ranks; {} is the roundest.", least, most, ranks));
  return static_cast<int>(ranks);
}

std::optional<int> CountRanks(const Transcript& transcript, const Shape& shape, const Test* test,
                              std::optional<int> listed, std::vector<std::string>& inferred) {
  const auto agrees = [&](int ranks) {
    if (test == nullptr || shape.largest == nullptr) return true;
    // Before June 2020 a sharded test's algbw already held the factor.
    if (test->sharded && ranks == shape.shards && shape.ratio.Allows(1)) return true;
    return shape.ratio.Allows(FactorAt(test->factor, ranks));
  };
  const bool whole_list = listed && !transcript.ranks_elided && transcript.run.gpus_per_process > 0 &&
                          transcript.ranks.size() == static_cast<std::size_t>(transcript.ranks.back().rank) + 1;
  if (listed && agrees(*listed)) return listed;
  if (transcript.debug_ranks > 0 && agrees(transcript.debug_ranks)) {
    inferred.push_back(fmt::format("The NCCL INFO lines give {}.", Counted(transcript.debug_ranks, "rank")));
    return transcript.debug_ranks;
  }
  if (shape.zero_busbw() || shape.instant()) {
    inferred.emplace_back(shape.zero_busbw() ? "busbw is zero beside a large algbw, which means one rank."
                                             : "In place it is faster than any GPU's memory, which means one rank.");
    return 1;
  }
  if (shape.shards > 1 && agrees(shape.shards)) {
    inferred.push_back(fmt::format("size / count gives {} ranks.", shape.shards));
    return shape.shards;
  }
  const auto from_ratio = test == nullptr ? std::nullopt : RanksFromRatio(test->factor, shape.ratio, inferred);
  if (from_ratio || whole_list) return from_ratio ? from_ratio : listed;
  const int asked = std::max(1, transcript.launch.processes) * transcript.launch.gpus;
  if (asked < 2 || asked > kMostGpus || !agrees(asked)) return std::nullopt;
  inferred.push_back(fmt::format("The command line gives {} ranks.", asked));
  return asked;
}

// Keeps the first group's ranks, in order and once each, and returns how many it seems to have.
std::optional<int> SortRanks(Transcript& transcript) {
  std::vector<PrintedRank>& ranks = transcript.ranks;
  if (ranks.empty()) return std::nullopt;
  std::ranges::stable_sort(ranks, {}, &PrintedRank::rank);
  const auto same = [](const PrintedRank& one, const PrintedRank& other) { return one.rank == other.rank; };
  ranks.erase(std::unique(ranks.begin(), ranks.end(), same), ranks.end());
  std::set<int> groups;
  for (const PrintedRank& rank : ranks) groups.insert(rank.group);
  const int count = ranks.back().rank + 1;
  if (groups.size() == 1) return count;
  transcript.run.groups = static_cast<int>(groups.size());
  std::erase_if(ranks, [group = ranks.front().group](const PrintedRank& rank) { return rank.group != group; });
  if (ranks.size() > 1) transcript.run.stride = ranks[1].rank - ranks[0].rank;
  return count / transcript.run.groups;
}

// A list with fewer ranks than one process has was cut short.
std::optional<int> AtLeastOneProcess(std::optional<int> listed, Transcript& transcript) {
  const int each = transcript.run.gpus_per_process;
  if (!listed || *listed >= each) return listed;
  transcript.ranks_elided = true;
  transcript.run.inferred.push_back(
      fmt::format("The rank list is cut short: the header gives each process {} GPUs.", each));
  const std::int64_t launched = std::int64_t{each} * std::max(1, transcript.launch.processes);
  return launched <= kMostGpus ? static_cast<int>(launched) : each;
}

// From a list with every rank in it. Hosts masked with one name give themselves away by repeating their GPUs.
std::optional<int> NodesListed(const std::vector<PrintedRank>& ranks, Run& run) {
  std::set<std::string_view> hosts;
  std::set<std::pair<int, std::string_view>> gpus;
  for (const PrintedRank& rank : ranks) {
    if (hosts.insert(rank.host).second && !rank.host.empty()) run.hosts.push_back(rank.host);
    gpus.emplace(rank.device, rank.bus);
  }
  if (hosts.size() > 1 || gpus.size() == 1 || gpus.size() == ranks.size()) return static_cast<int>(hosts.size());
  run.hosts.clear();
  const auto nodes = static_cast<int>(CeilDiv(ranks.size(), gpus.size()));
  run.inferred.push_back(fmt::format("One host name lists each GPU {0} times, so it stands for {0} nodes.", nodes));
  return nodes;
}

// From a list with gaps: the last rank on a node shows how many a node has.
std::optional<int> RanksPerNode(const std::vector<PrintedRank>& listed, int ranks) {
  for (std::size_t index = 0; index < listed.size(); ++index) {
    const PrintedRank& rank = listed[index];
    const PrintedRank* next = index + 1 < listed.size() ? &listed[index + 1] : nullptr;
    const bool last_on_node = rank.rank == ranks - 1 || (next != nullptr && next->rank == rank.rank + 1 &&
                                                         next->host != rank.host && rank.device > next->device);
    if (last_on_node && rank.device > 0 && ranks % (rank.device + 1) == 0) return rank.device + 1;
  }
  return std::nullopt;
}

std::optional<int> CountNodes(Transcript& transcript) {
  Run& run = transcript.run;
  if (!run.ranks) return std::nullopt;
  if (transcript.ranks.size() == static_cast<std::size_t>(*run.ranks)) return NodesListed(transcript.ranks, run);
  if (*run.ranks == 1 || *run.ranks == transcript.run.gpus_per_process) return 1;
  if (transcript.debug_nodes > 0 && transcript.debug_nodes <= *run.ranks) return transcript.debug_nodes;
  const auto per_node = run.groups == 1 ? RanksPerNode(transcript.ranks, *run.ranks) : std::nullopt;
  if (!per_node) return std::nullopt;
  run.inferred.push_back(fmt::format("The rank list has gaps; its device numbers give {} GPUs a node.", *per_node));
  return *run.ranks / *per_node;
}

// A job script's note names the hosts as the cluster does, and the rail of a run that failed before it listed its GPUs.
void Place(Transcript& transcript) {
  Run& run = transcript.run;
  const Launch& launch = transcript.launch;
  const bool listed = run.hosts.size() > 1 && run.hosts.size() == transcript.ranks.size() && run.groups == 1;
  const auto sorted = [](std::vector<std::string> names) {
    std::ranges::sort(names);
    return names;
  };
  if (!launch.hosts.empty() && sorted(launch.hosts) != sorted(run.hosts)) run.hosts = launch.hosts;
  if (!launch.hosts.empty()) run.nodes = static_cast<int>(run.hosts.size());
  if (listed && run.hosts.size() == transcript.ranks.size()) {
    for (const PrintedRank& rank : transcript.ranks) run.seats.push_back({rank.device, rank.bus});
  } else if (launch.rail) {
    run.seats.assign(run.hosts.size(), {*launch.rail});
  }
}

// A little under the last size, since each rank's share of it is rounded down.
std::optional<Bytes> NearEnd(const Sweep& sweep) {
  const auto& [first, limit, step, multiplies] = sweep;
  if (first <= 0 || first > limit || step <= (multiplies ? 1 : 0)) return std::nullopt;
  const double steps =
      std::floor((multiplies ? std::log(limit / first) / std::log(step) : (limit - first) / step) + 1e-9);
  return Bytes(0.9 * (multiplies ? first * std::pow(step, steps) : first + step * steps));
}

void TimeByAlgbw(Transcript& transcript) {
  constexpr Bandwidth kLeastTelling = GBps(0.1);  // Two decimals give 5%.
  for (PrintedRow& row : transcript.rows) {
    if (row.size == Bytes(0)) continue;
    if (row.first.algbw >= kLeastTelling) row.first.time = row.size / row.first.algbw;
    if (row.second && row.second->algbw >= kLeastTelling) row.second->time = row.size / row.second->algbw;
  }
  transcript.run.inferred.emplace_back(
      "The time column is the CPU's (-C 1), so times come from algbw. Rows below 0.1 GB/s keep the CPU's, which may be "
      "too low.");
}

Point PointOf(const PrintedRow& row) {
  Point point{.size = row.size, .time = row.first.time, .wrong = row.first.wrong.value_or(0), .line = row.line};
  if (row.second) {
    point.in_place_time = row.second->time;
    point.wrong += row.second->wrong.value_or(0);
  }
  return point;
}

}  // namespace

std::string TestNamedBy(std::string_view word) {
  const std::string_view stem = word.substr(0, word.rfind("_perf"));
  if (stem.size() == word.size()) return {};
  const auto* test = std::ranges::find_if(kTests, [&](const Test& each) { return stem.ends_with(each.program); });
  return test == std::end(kTests) ? std::string() : std::string(test->name);
}

std::string ProgramOf(std::string_view test) {
  const auto* known = std::ranges::find(kTests, test, &Test::name);
  return std::string((known == std::end(kTests) ? kTests : known)->program) + "_perf";
}

void Assume(Run& run, std::optional<Op> op, std::optional<int> ranks) {
  const bool possible = run.candidates.empty() || std::ranges::count(run.candidates, op) > 0;
  if (op && run.test.empty() && possible) {
    run.candidates = {*op};
    run.test = collective::kOps[*op];
  }
  if (!run.ranks) run.ranks = ranks;
  if (run.op() && run.ranks) run.bus_factor = collective::BusFactor(*run.op(), *run.ranks);
}

std::string NcclVersion(int code) {
  const int major = code < 10'000 ? 1000 : 10'000;  // The minor number got a second digit in 2.9.
  return fmt::format("NCCL {}.{}.{}", code / major, code % major / 100, code % 100);
}

Run Identify(Transcript transcript) {
  Run& run = transcript.run;
  if (run.library.empty()) run.library = transcript.launch.library;
  run.clues.settings.merge(transcript.launch.settings);
  if (transcript.cpu_time) TimeByAlgbw(transcript);
  run.last_size = NearEnd(transcript.sweep);
  const std::optional<int> listed = AtLeastOneProcess(SortRanks(transcript), transcript);
  const Shape shape = ShapeOf(transcript.rows);
  if (const PrintedRow* row = Dissenter(transcript, shape.ratio)) {
    run.clues[Clue::kRowsDisagree] = {
        {row->line, fmt::format("{} took {}, with algbw {} and busbw {}", Format(row->size), Format(row->first.time),
                                Format(row->first.algbw), Format(row->first.busbw))},
        1};
  }
  const std::vector<const Test*> tests = Candidates(transcript, shape, listed, run.inferred);
  for (const Test* test : tests) {
    if (test->op) run.candidates.push_back(*test->op);
  }
  if (tests.size() == 1) run.test = tests[0]->name;
  // Tests that look alike have the same factor, or have two ranks, where all_reduce's is 1 too.
  const bool alike = std::ranges::all_of(tests, [&](const Test* test) { return test->factor == tests[0]->factor; });
  const Test* test = !tests.empty() && alike ? tests[0] : nullptr;
  run.ranks = CountRanks(transcript, shape, test, listed, run.inferred);
  run.nodes = CountNodes(transcript);
  Place(transcript);
  if (transcript.launch.processes > 1 && run.groups == 1 && run.ranks == transcript.run.gpus_per_process &&
      !transcript.ranks_elided && !run.clues[Clue::kSecondCopy]) {
    run.clues[Clue::kSecondCopy] = {{run.line, "Several processes were launched, yet this run lists the GPUs of one"},
                                    1};
  }
  if (test != nullptr && run.ranks) {
    // hypercube prints an algbw that already holds the factor.
    run.bus_factor = FactorAt(test->sharded ? Factor::kOthers : test->factor, *run.ranks);
  } else if (shape.ratio.known()) {
    run.bus_factor = shape.ratio.Allows(1) ? 1 : (shape.ratio.low + shape.ratio.high) / 2;
  }
  run.points.reserve(transcript.rows.size());
  for (const PrintedRow& row : transcript.rows) run.points.push_back(PointOf(row));
  return std::move(run);
}

}  // namespace podplan::diagnose
