#include <algorithm>

#include "base/text.h"
#include "commands/pool/result.h"

namespace podplan::commands {
namespace {

using pool::LoanCost;
using pool::NodeUse;

constexpr int kPoolRowsShown = 12;
constexpr int kPoolBarsDrawn = 32;

// The item with the largest figure; null if none has one.
template <typename Item, typename Figure>
const Item* Largest(const std::vector<Item>& items, Figure figure) {
  const auto largest = std::ranges::max_element(items, {}, figure);
  return largest != items.end() && std::invoke(figure, *largest) ? &*largest : nullptr;
}

std::optional<double> LeastSlowdown(const NodeUse& use) {
  return use.slowdown ? std::optional(use.slowdown->overlapped) : std::nullopt;
}

std::string ShortfallAnswer(const pool::Assessment& placed) {
  const auto& [memory, reserves, reach] = placed.shortfall;
  const std::string lead = fmt::format("No: {} cannot be placed.", Format(placed.shortfall.total()));
  std::vector<std::string> reasons;
  if (reserves > Bytes()) reasons.push_back(Format(reserves) + " would have to come out of reserves");
  if (reach > Bytes()) reasons.push_back(Format(reach) + " is spare only on nodes that may not lend to those in need");
  if (memory == Bytes()) return fmt::format("{} There is enough memory in all, but {}.", lead, Join(reasons, ", and "));
  return fmt::format(
      "{} Demand of {} is {} more than all the memory there is, so a pool cannot help: it cures imbalance, never a "
      "shortage.{}",
      lead, Format(placed.demand), Format(memory),
      reasons.empty() ? "" : " Of the rest, " + Join(reasons, ", and ") + ".");
}

std::string SpeedAnswer(const PoolResult& result) {
  if (const NodeUse* worst = Largest(result.placed.nodes, LeastSlowdown)) {
    const std::string period = Format(*result.reading.every);
    if (worst->slowdown->keeps_up()) return fmt::format(" The paths keep up with a full read every {}.", period);
    return fmt::format(" But the path does not keep up with a full read every {}: {} runs at least {} slower.", period,
                       worst->node->name, Times(LeastSlowdown(*worst)).Shown());
  }
  const NodeUse* slowest = Largest(result.placed.nodes, &NodeUse::read);
  if (slowest == nullptr) return "";
  return fmt::format(" {} needs {} to read all that it borrows.", slowest->node->name, Format(*slowest->read));
}

std::string PlacementAnswer(const PoolResult& result) {
  const pool::Assessment& placed = result.placed;
  if (!placed.feasible()) return ShortfallAnswer(placed);
  const std::string free = Format(placed.free());
  if (placed.loans.empty())
    return fmt::format("Every demand fits its own node, so nothing is borrowed; {} stays free.", free);
  const pool::Loan& first = placed.loans[0].loan;
  const std::string what =
      placed.loans.size() == 1
          ? fmt::format("{} borrows {} from {}", result.pool.nodes[first.borrower].name, Format(placed.borrowed),
                        result.pool.nodes[first.lender].name)
          : fmt::format("{}, {} in all, cover every overflow",
                        Counted(static_cast<double>(placed.loans.size()), "loan"), Format(placed.borrowed));
  return fmt::format("Yes: {}, and {} stays free.{}", what, free, SpeedAnswer(result));
}

// Where there are too many nodes to show, those that are short, borrow or lend come first.
std::vector<NodeUse> NodesByInterest(std::vector<NodeUse> nodes) {
  if (std::ssize(nodes) > kPoolRowsShown) {
    std::ranges::stable_sort(nodes, std::greater(),
                             [](const NodeUse& use) { return std::pair(use.unplaced(), use.borrowed + use.lent); });
  }
  return nodes;
}

Chart BeforeAndAfter(std::vector<NodeUse> nodes, bool feasible) {
  nodes.resize(std::min<std::size_t>(nodes.size(), kPoolBarsDrawn));
  BarChart chart{.y = {"Memory", Unit::kBytes}};
  const auto add = [&](const char* name, const char* stack, auto bytes) {
    BarChart::Series& series = chart.series.emplace_back(BarChart::Series{.name = name, .stack = stack});
    for (const NodeUse& use : nodes) series.values.push_back(std::invoke(bytes, use).value());
  };
  add("before: fits", "before", &NodeUse::own);
  add("before: overflow", "before", [](const NodeUse& use) { return use.node->overflow(); });
  add("after: own", "after", &NodeUse::own);
  add("after: lent", "after", &NodeUse::lent);
  if (!feasible) add("after: unplaced", "after", &NodeUse::unplaced);
  chart.limit = {"capacity", nodes[0].node->capacity.value()};
  for (const NodeUse& use : nodes) {
    chart.categories.push_back(use.node->name);
    if (use.node->capacity != nodes[0].node->capacity) chart.limit.reset();
  }
  return {"Memory before and after borrowing", std::move(chart)};
}

void AddUse(const pool::Assessment& placed, Document& document) {
  const std::vector<NodeUse> nodes = NodesByInterest(placed.nodes);
  Table table{.shown = kPoolRowsShown};
  for (const NodeUse& use : nodes) {
    table.AddRow({{"Node", "name", use.node->name},
                  {"Capacity", "capacity_bytes", use.node->capacity},
                  {"Demand", "demand_bytes", use.node->demand},
                  {"Borrows", "borrowed_bytes", use.borrowed},
                  {"Lends", "lent_bytes", use.lent},
                  {"In use", "used_bytes", use.used()},
                  {"Short", "unplaced_bytes", use.unplaced()}},
                 {{"own", "own_bytes", use.own()},
                  {"free", "free_bytes", use.free()},
                  {"borrowed", "borrowed_bytes", use.borrowed},
                  {"lent", "lent_bytes", use.lent},
                  {"short", "unplaced_bytes", use.unplaced()}});
  }
  if (placed.feasible()) {
    table.DropColumn("unplaced_bytes");
    table.bar.pop_back();
  }
  document.Add(std::move(table));
  document.Add(BeforeAndAfter(nodes, placed.feasible()));
}

Table LoanTable(const PoolResult& result) {
  Table table{.main = true, .shown = kPoolRowsShown};
  for (const LoanCost& cost : result.placed.loans) {
    table.AddRow({{"Borrower", "borrower_name", result.pool.nodes[cost.loan.borrower].name},
                  {"Lender", "lender_name", result.pool.nodes[cost.loan.lender].name},
                  {"Level", "level", result.pool.tiers[cost.loan.tier].name},
                  {"Size", "bytes", cost.loan.bytes},
                  {"Usable", "usable_bytes_per_s", cost.usable},
                  {"Read alone", "read_s", cost.read},
                  {"All at once", "shared_read_s", cost.shared_read},
                  {"Limited by", "bottleneck", cost.bottleneck},
                  {"In flight to fill", "in_flight_needed", cost.in_flight_needed},
                  {"Keeps up", "keeps_up", cost.keeps_up}});
  }
  table.DropEmptyColumns();
  return table;
}

std::string FetchAdvice(const PoolResult& result) {
  const std::string reads = Counted(result.reading.reads, "read");
  if (const LoanCost* cost = Largest(result.placed.loans, &LoanCost::fetch_once)) {
    return fmt::format(
        "{} of the {} that {} has on {}: {} remotely, {} if it is fetched once. {}", reads, Format(cost->loan.bytes),
        result.pool.nodes[cost->loan.borrower].name, result.pool.nodes[cost->loan.lender].name,
        Format(*cost->remote_reads), Format(*cost->fetch_once),
        cost->fetch_wins_from_reads ? fmt::format("Fetching wins from {} on, if something else can make room.",
                                                  Counted(*cost->fetch_wins_from_reads, "read"))
                                    : "Fetching never wins: local memory is no faster.");
  }
  const LoanCost* slowest = Largest(result.placed.loans, &LoanCost::remote_reads);
  if (slowest == nullptr) return "For the speed of these loans, add --system, or --bandwidth and --round-trip.";
  return fmt::format("{} of the slowest loan: {}. To compare with fetching it once, add --local-bandwidth.", reads,
                     Format(*slowest->remote_reads));
}

void AddLoans(const PoolResult& result, Document& document) {
  document.Add(Heading{result.placed.feasible() ? "Loans" : "Loans that place as much as can be"});
  document.Add(LoanTable(result));
  document.Add(Paragraph{FetchAdvice(result)});
  Table slowed{.shown = kPoolRowsShown};
  for (const NodeUse& use : result.placed.nodes) {
    if (!use.slowdown) continue;
    slowed.AddRow({{"Borrower", "name", use.node->name},
                   {"Full read", "read_s", use.read},
                   {"If prefetched", "slowdown", Times(use.slowdown->overlapped)},
                   {"If it waits", "blocking_slowdown", Times(use.slowdown->blocking)}});
  }
  if (slowed.rows() == 0) return;
  document.Add(Heading{fmt::format("Slowdown of a {} step", Format(*result.reading.every))});
  document.Add(std::move(slowed));
}

std::string ParkingAnswer(const pool::Pool& pool, const ParkedKv& kv) {
  const std::string conversation =
      fmt::format("A {}-token conversation holds {} of KV.", FormatNumber(kv.context), Format(kv.parking.conversation));
  const pool::ParkingPlace* roomiest = Largest(kv.parking.places, &pool::ParkingPlace::conversations);
  if (roomiest == nullptr) return conversation + " No other node has room to park one.";
  return fmt::format(
      "{} The {} level has the most room: it parks {}, and resumes one in {}, against {} to recompute it.",
      conversation, pool.tiers[roomiest->tier].name, FormatNumber(roomiest->conversations),
      Format(roomiest->resume.time), Format(kv.parking.recompute));
}

std::string WithRange(Seconds time, evidence::Spread spread) {
  if (spread.low == spread.high) return Format(time);
  return fmt::format("{} ({} to {})", Format(time), Format(time * spread.low), Format(time * spread.high));
}

void AddParkedKv(const PoolResult& result, Document& document) {
  const ParkedKv& kv = *result.kv;
  const pool::Parking& parking = kv.parking;
  const bool alone = result.placed.nodes.empty();
  document.Add(Heading{fmt::format("KV of {} at TP {}", kv.model, kv.tp)});
  document.Add(Facts{{{"Conversations that fit locally", FormatNumber(parking.local_conversations)},
                      {"Copies of each that TP keeps locally", FormatNumber(parking.copies)},
                      {"Recomputing one", WithRange(parking.recompute, kv.recompute_spread)},
                      {fmt::format("Decode step at batch {}, KV local", FormatNumber(kv.batch)),
                       WithRange(parking.step, kv.step_spread)}}});
  Table places{.main = alone};
  for (const pool::ParkingPlace& place : parking.places) {
    places.AddRow({{"Level", "level", result.pool.tiers[place.tier].name},
                   {"Room", "room_bytes", place.room},
                   {"Parks", "conversations", place.conversations},
                   {"Resume", "resume_s", place.resume.time},
                   {"Against recomputing", "speedup_over_recompute", Times(parking.recompute / place.resume.time)},
                   {"Step, KV remote", "remote_step_s", place.remote_step},
                   {"Without prefetch", "blocking_step_s", place.blocking_step}});
  }
  document.Add(std::move(places));
  if (std::ranges::any_of(parking.places, [](const pool::ParkingPlace& place) { return !place.remote_step; })) {
    document.assumptions.emplace_back("A level has no step time where the batch's KV does not fit there.");
  }
  document.assumptions.emplace_back(
      alone ? "Each GPU of the replica has one wholly idle GPU on each level, and its share of the host's memory; give "
              "--demand or a pool file to use your own."
            : "The replica runs on the first GPUs listed, and parks in what the loans leave spare on the others.");
  document.assumptions.push_back(fmt::format(
      "Prefill and decode times are {}. Each GPU parks its own part of the KV, with any copies that TP makes.",
      evidence::kBases[kv.basis]));
}

void AddPathAssumptions(const PoolResult& result, Document& document) {
  if (Largest(result.placed.loans, &LoanCost::read) == nullptr && !result.kv) return;
  document.assumptions.push_back(
      result.basis == evidence::Basis::kIdeal
          ? "Paths are ideal: peak rates and no overheads."
          : fmt::format("Paths are extrapolated: the rates of {}, cut to what published bulk copies reach.",
                        *result.system));
  const std::optional<pool::Window>& window = result.reading.window;
  const std::string size = Format(result.reading.transaction);
  document.assumptions.push_back(
      window ? fmt::format("A borrower keeps {} of {} in flight.",
                           Counted(static_cast<double>(window->in_flight), "read"), size)
             : fmt::format("Enough reads of {} are in flight to fill each path; --in-flight limits them.", size));
}

}  // namespace

Document PoolView(const PoolResult& result) {
  const bool placed = !result.placed.nodes.empty();
  std::vector<std::string> answers;
  if (placed) answers.push_back(PlacementAnswer(result));
  if (result.kv) answers.push_back(ParkingAnswer(result.pool, *result.kv));
  Document document{.answer = Join(answers, " ")};
  if (placed) AddUse(result.placed, document);
  if (!result.placed.loans.empty()) AddLoans(result, document);
  if (result.kv) AddParkedKv(result, document);
  AddPathAssumptions(result, document);
  return document;
}

}  // namespace podplan::commands
