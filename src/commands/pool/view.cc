#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "commands/json_views.h"
#include "commands/pool/replay_view.h"
#include "commands/sparse_table.h"

namespace podplan::commands {
namespace {

constexpr int kPoolRowsShown = 32;

// The row with the largest number at `key`; null if none has one.
const Value& Largest(const Value& rows, std::string_view key) {
  const Value* largest = &rows[rows.items().size()];
  for (const Value& row : rows.items()) {
    if (row[key].is_number() && (largest->is_null() || row[key].number() > (*largest)[key].number())) largest = &row;
  }
  return *largest;
}

std::string ShortfallAnswer(const Value& result) {
  const Value& causes = result["shortfall"];
  const std::string lead = fmt::format("No: {} cannot be placed.", ShowAt(result, "shortfall_bytes"));
  std::vector<std::string> reasons;
  if (causes["reserves_bytes"].number() > 0)
    reasons.push_back(ShowAt(causes, "reserves_bytes") + " would have to come out of reserves");
  if (causes["permissions_bytes"].number() > 0) {
    reasons.push_back(ShowAt(causes, "permissions_bytes") +
                      " is spare only on nodes that may not lend to those in need");
  }
  if (causes["memory_bytes"].number() == 0) {
    return fmt::format("{} There is enough memory in all, but {}.", lead, Join(reasons, ", and "));
  }
  return fmt::format(
      "{} Demand of {} is {} more than all the memory there is, so a pool cannot help: it cures "
      "imbalance, never a shortage.{}",
      lead, ShowAt(result, "demand_bytes"), ShowAt(causes, "memory_bytes"),
      reasons.empty() ? "" : " Of the rest, " + Join(reasons, ", and ") + ".");
}

std::string SpeedAnswer(const Value& result) {
  if (const Value& node = Largest(result["nodes"], "slowdown"); !node.is_null()) {
    const std::string period = ShowAt(result, "read_every_s");
    if (node["slowdown"].number() <= 1) return fmt::format(" The paths keep up with a full read every {}.", period);
    return fmt::format(" But the path does not keep up with a full read every {}: {} runs at least {} slower.", period,
                       node["name"].text(), ShowAt(node, "slowdown", Style::kTimes));
  }
  const Value& node = Largest(result["nodes"], "read_s");
  return node.is_null()
             ? ""
             : fmt::format(" {} needs {} to read all that it borrows.", node["name"].text(), ShowAt(node, "read_s"));
}

std::string PlacementAnswer(const Value& result) {
  if (!result["feasible"].flag()) return ShortfallAnswer(result);
  const std::vector<Value>& loans = result["loans"].items();
  const std::string free = ShowAt(result, "free_bytes");
  if (loans.empty()) return fmt::format("Every demand fits its own node, so nothing is borrowed; {} stays free.", free);
  const std::string borrowed = ShowAt(result, "borrowed_bytes");
  const std::string what = loans.size() == 1
                               ? fmt::format("{} borrows {} from {}", loans[0]["borrower_name"].text(), borrowed,
                                             loans[0]["lender_name"].text())
                               : fmt::format("{}, {} in all, cover every overflow",
                                             Counted(static_cast<double>(loans.size()), "loan"), borrowed);
  return fmt::format("Yes: {}, and {} stays free.{}", what, free, SpeedAnswer(result));
}

// Where there are too many nodes to show, those that borrow or lend come first.
Value NodesByInterest(const Value& nodes) {
  std::vector<Value> rows = nodes.items();
  if (std::ssize(rows) > kPoolRowsShown) {
    std::ranges::stable_sort(rows, std::greater(), [](const Value& node) {
      return std::pair(node["unplaced_bytes"].number(), node["borrowed_bytes"].number() + node["lent_bytes"].number());
    });
  }
  return rows;
}

Chart BeforeAndAfter(const Value& nodes) {
  BarChart chart{.y = {"Memory", Unit::kBytes}};
  const std::size_t shown = std::min<std::size_t>(nodes.items().size(), kPoolRowsShown);
  const auto add = [&](const char* name, const char* stack, auto bytes) {
    BarChart::Series& series = chart.series.emplace_back(BarChart::Series{.name = name, .stack = stack});
    for (std::size_t node = 0; node < shown; ++node) series.values.push_back(bytes(nodes[node]));
  };
  const auto at = [](const char* key) { return [key](const Value& node) { return node[key].number(); }; };
  add("before: fits", "before", at("own_bytes"));
  add("before: overflow", "before",
      [](const Value& node) { return node["demand_bytes"].number() - node["own_bytes"].number(); });
  add("after: own", "after", at("own_bytes"));
  add("after: lent", "after", at("lent_bytes"));
  if (Largest(nodes, "unplaced_bytes")["unplaced_bytes"].number() > 0) {
    add("after: unplaced", "after", at("unplaced_bytes"));
  }
  chart.limit = {"capacity", nodes[0]["capacity_bytes"].number()};
  for (std::size_t node = 0; node < shown; ++node) {
    chart.categories.push_back(nodes[node]["name"].text());
    if (nodes[node]["capacity_bytes"] != nodes[0]["capacity_bytes"]) chart.limit.reset();
  }
  return {"Memory before and after borrowing", std::move(chart)};
}

void AddUse(const Value& result, Document& document) {
  const Value nodes = NodesByInterest(result["nodes"]);
  const Value before = Value::Array(nodes.items(), [](Value node) {
    node.Add("idle_bytes", node["capacity_bytes"].bytes() - node["own_bytes"].bytes());
    node.Add("overflow_bytes", node["demand_bytes"].bytes() - node["own_bytes"].bytes());
    return node;
  });
  const bool changes = !result["loans"].items().empty();
  if (changes) document.Add(Heading{"Before"});
  document.Add(JsonTable{.columns = {{"Node", "name"}, {"Capacity", "capacity_bytes"}, {"Demand", "demand_bytes"}},
                         .rows = before,
                         .bar = {{"own", "own_bytes"}, {"free", "idle_bytes"}, {"overflow", "overflow_bytes"}},
                         .shown = kPoolRowsShown});
  if (!changes) return document.Add(BeforeAndAfter(nodes));
  JsonTable after{
      .columns = {{"Node", "name"}, {"Borrows", "borrowed_bytes"}, {"Lends", "lent_bytes"}, {"In use", "used_bytes"}},
      .rows = nodes,
      .bar = {{"own", "own_bytes"}, {"free", "free_bytes"}, {"borrowed", "borrowed_bytes"}, {"lent", "lent_bytes"}},
      .shown = kPoolRowsShown};
  if (!result["feasible"].flag()) {
    after.columns.push_back({"Short", "unplaced_bytes"});
    after.bar.push_back({"short", "unplaced_bytes"});
  }
  document.Add(Heading{"After"});
  document.Add(std::move(after));
  document.Add(BeforeAndAfter(nodes));
}

void AddLoans(const Value& result, Document& document) {
  JsonTable loans = SparseTable({{"Borrower", "borrower_name"},
                                 {"Lender", "lender_name"},
                                 {"Level", "level"},
                                 {"Size", "bytes"},
                                 {"Usable", "usable_bytes_per_s"},
                                 {"Read alone", "read_s"},
                                 {"All at once", "shared_read_s"},
                                 {"Limited by", "bottleneck"},
                                 {"In flight to fill", "in_flight_needed"},
                                 {"Keeps up", "keeps_up"}},
                                result["loans"], kPoolRowsShown);
  loans.main = true;
  document.Add(Heading{result["feasible"].flag() ? "Loans" : "Loans that place as much as can be"});
  document.Add(std::move(loans));
  Value slowed = Value::Array();
  for (const Value& node : result["nodes"].items()) {
    if (!node["slowdown"].is_null()) slowed.Append(node);
  }
  if (!slowed.items().empty()) {
    document.Add(Heading{fmt::format("Slowdown of a {} step", ShowAt(result, "read_every_s"))});
    document.Add(SparseTable({{"Borrower", "name"},
                              {"Full read", "read_s"},
                              {"If prefetched", "slowdown", Style::kTimes},
                              {"If it waits", "blocking_slowdown", Style::kTimes}},
                             slowed, kPoolRowsShown));
  }
  if (const Value& loan = Largest(result["loans"], "fetch_once_s"); !loan.is_null()) {
    const Value& wins = loan["fetch_wins_from_reads"];
    document.Add(Paragraph{
        fmt::format("{} of the {} that {} has on {}: {} remotely, {} if it is fetched once. {}",
                    Counted(result["reads"].number(), "read"), ShowAt(loan, "bytes"), loan["borrower_name"].text(),
                    loan["lender_name"].text(), ShowAt(loan, "remote_reads_s"), ShowAt(loan, "fetch_once_s"),
                    wins.is_null() ? "Fetching never wins: local memory is no faster."
                                   : fmt::format("Fetching wins from {} on, if something else can make room.",
                                                 Counted(wins.number(), "read")))});
  } else if (const Value& slowest = Largest(result["loans"], "remote_reads_s"); slowest.is_null()) {
    document.Add(Paragraph{"For the speed of these loans, add --system, or --bandwidth and --round-trip."});
  } else {
    document.Add(
        Paragraph{fmt::format("{} of the slowest loan: {}. To compare with fetching it once, add --local-bandwidth.",
                              Counted(result["reads"].number(), "read"), ShowAt(slowest, "remote_reads_s"))});
  }
}

std::string ParkingAnswer(const Value& kv) {
  const std::string conversation =
      fmt::format("A {}-token conversation holds {} of KV.", ShowAt(kv, "context"), ShowAt(kv, "conversation_bytes"));
  const Value& place = Largest(kv["places"], "conversations");
  if (place.is_null() || place["conversations"].number() == 0)
    return conversation + " No other node has room to park one.";
  return fmt::format(
      "{} The {} level has the most room: it parks {}, and resumes one in {}, against {} to recompute it.",
      conversation, place["level"].text(), ShowAt(place, "conversations"), ShowAt(place, "resume_s"),
      ShowAt(kv, "recompute_s"));
}

void AddParking(const Value& result, Document& document) {
  const Value& kv = result["kv"];
  const auto ranged = [&](const std::string& name) {
    if (kv[name + "_low_s"] == kv[name + "_high_s"]) return ShowAt(kv, name + "_s");
    return fmt::format("{} ({} to {})", ShowAt(kv, name + "_s"), ShowAt(kv, name + "_low_s"),
                       ShowAt(kv, name + "_high_s"));
  };
  const bool alone = result["nodes"].items().empty();
  document.Add(Heading{fmt::format("KV of {} at TP {}", kv["model"].text(), kv["tp"].integer())});

  document.Add(Facts{{{"Conversations that fit locally", ShowAt(kv, "local_conversations")},
                      {"Recomputing one", ranged("recompute")},
                      {fmt::format("Decode step at batch {}, KV local", ShowAt(kv, "batch")), ranged("step")}}});
  if (!kv["places"].items().empty()) {
    document.Add(JsonTable{.columns = {{"Level", "level"},
                                       {"Room", "room_bytes"},
                                       {"Parks", "conversations"},
                                       {"Resume", "resume_s"},
                                       {"Against recomputing", "speedup_over_recompute", Style::kTimes},
                                       {"Step, KV remote", "remote_step_s"},
                                       {"Without prefetch", "blocking_step_s"}},
                           .rows = kv["places"],
                           .main = alone});
  }
  const auto too_small = [](const Value& place) { return place["remote_step_s"].is_null(); };
  if (std::ranges::any_of(kv["places"].items(), too_small)) {
    document.assumptions.emplace_back("A level has no step time where the batch's KV does not fit there.");
  }
  document.assumptions.emplace_back(
      alone ? "Each GPU of the replica has one wholly idle GPU on each level, and its share of the host's memory; give "
              "--demand or a pool file to use your own."
            : "The replica runs on the first GPUs listed, and parks in what the loans leave spare on the others.");
  document.assumptions.push_back(fmt::format(
      "Prefill and decode times are {}. Each GPU parks its own part of the KV, with any copies that TP makes.",
      kv["basis"].text()));
}

void AddPathAssumptions(const Value& result, Document& document) {
  if (Largest(result["loans"], "read_s").is_null() && result["kv"].is_null()) return;
  document.assumptions.push_back(
      result["basis"].text() == "ideal"
          ? "Paths are ideal: peak rates and no overheads."
          : fmt::format("Paths are extrapolated: the rates of {}, cut to what published bulk copies reach.",
                        result["system"].text()));
  const std::string size = ShowAt(result, "transaction_bytes");
  document.assumptions.push_back(
      result["in_flight"].is_null()
          ? fmt::format("Enough reads of {} are in flight to fill each path; --in-flight limits them.", size)
          : fmt::format("A borrower keeps {} of {} in flight.", Counted(result["in_flight"].number(), "read"), size));
}

Document PoolView(const Value& result) {
  const bool placed = !result["nodes"].items().empty();
  std::vector<std::string> answers;
  if (placed) answers.push_back(PlacementAnswer(result));
  if (!result["kv"].is_null()) answers.push_back(ParkingAnswer(result["kv"]));
  Document document{.answer = Join(answers, " ")};
  if (placed) AddUse(result, document);
  if (!result["loans"].items().empty()) AddLoans(result, document);
  if (!result["kv"].is_null()) AddParking(result, document);
  AddPathAssumptions(result, document);
  return document;
}

}  // namespace

std::vector<CommandView> PoolViews() { return {{"pool", PoolView}, {"pool replay", ReplayView}}; }

}  // namespace podplan::commands
