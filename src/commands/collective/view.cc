#include "commands/collective/view.h"

#include <algorithm>

#include "base/text.h"
#include "commands/view.h"

namespace podplan::commands {
namespace {

using collective::Comparison;
using collective::Priced;
using collective::Question;

std::string_view Dominant(const collective::Cost& cost) {
  return cost.startup >= cost.transfer ? "startup" : "transfer";
}

std::optional<std::string_view> ProtocolOf(const collective::Cost& cost) {
  return cost.protocol.empty() ? std::nullopt : std::optional(cost.protocol);
}

Bandwidth Busbw(const Question& question, Bytes size, Seconds time) {
  return size / time * BusFactor(question.op, question.group.ranks);
}

std::optional<int> Sender(const collective::Arrival& hop) {
  return hop.round == 0 ? std::nullopt : std::optional(hop.from);
}

std::string_view Action(const collective::Arrival& hop) {
  return hop.round == 0 ? "start" : hop.reduced ? "add" : "copy";
}

// The columns of the table, which are also the keys of the JSON.
std::vector<Entry> CostEntries(const Question& question, const Comparison& comparison, const Priced& row) {
  const auto& [size, cost] = row;
  return {{"Size", "size_bytes", size},
          {"Algorithm", "algorithm", cost.algorithm},
          {"Protocol", "protocol", ProtocolOf(cost)},
          {"Rounds", "rounds", cost.rounds},
          {"Sent", "sent_bytes", cost.sent},
          {"Start-up", "startup_s", cost.startup},
          {"Transfer", "transfer_s", cost.transfer},
          {"Time", "time_s", cost.time()},
          {"From", "time_low_s", cost.time() * comparison.spreads.At(size).low},
          {"To", "time_high_s", cost.time() * comparison.spreads.At(size).high},
          {"busbw", "busbw_bytes_per_s", Busbw(question, size, cost.time())},
          {"Dominant", "dominant", Dominant(cost)}};
}

// About the first size asked for, by its fastest algorithm.
std::string CollectiveHeadline(const Question& question, const Comparison& comparison) {
  if (question.group.ranks == 1) return "One rank has nothing to send.";
  const auto& [size, cost] = std::ranges::min(comparison.rows, {}, [&](const Priced& row) {
    return std::pair(row.size != question.sizes[0], row.cost.time());
  });
  const std::string protocol = cost.protocol.empty() ? "" : fmt::format(" with {}", cost.protocol);
  const std::string range =
      comparison.library ? fmt::format(", likely {} to {}", Format(cost.time() * comparison.spreads.At(size).low),
                                       Format(cost.time() * comparison.spreads.At(size).high))
                         : "";
  return fmt::format("{} of {} on {} takes {} by {}{} ({}{}); {} dominates, at {}.", collective::kOps[question.op],
                     Format(size), Counted(question.group.ranks, "rank"), Format(cost.time()), cost.algorithm, protocol,
                     evidence::kBases[comparison.basis], range, cost.startup >= cost.transfer ? "start-up" : "transfer",
                     FormatPercent(std::max(cost.startup, cost.transfer) / cost.time()));
}

Table CostTable(const Question& question, const Comparison& comparison, const std::vector<Priced>& rows) {
  constexpr int kMostCostsShown = 40;
  Table table{.shown = kMostCostsShown};
  for (const Priced& row : rows) table.AddRow(CostEntries(question, comparison, row));
  if (comparison.library) {
    table.DropColumn("dominant");
  } else {
    for (const char* key : {"protocol", "time_low_s", "time_high_s"}) table.DropColumn(key);
  }
  return table;
}

// A line for each algorithm that was asked for; otherwise one for the fastest, inside its range. `height` turns a size
// and a time into what the chart shows.
LineChart CostChart(const Question& question, const Comparison& comparison, const Axis& axis,
                    const std::function<double(Bytes, Seconds)>& height) {
  std::vector<Priced> rows = comparison.rows;
  std::ranges::stable_sort(rows, {}, &Priced::size);
  const bool compared = question.algorithms.size() > 1;
  LineChart chart{.x = {"Size", Unit::kBytes, true}, .y = axis};
  LineChart::Band band{"likely range"};
  for (const auto& [size, cost] : rows) {
    const std::string algorithm(cost.algorithm);
    const std::string& name = compared ? algorithm : axis.title;
    auto series = std::ranges::find(chart.series, name, &LineChart::Series::name);
    if (series == chart.series.end()) series = chart.series.insert(series, {name});
    series->points.push_back({size.value(), height(size, cost.time()), algorithm});
    const auto [low, high] = std::minmax({height(size, cost.time() * comparison.spreads.At(size).low),
                                          height(size, cost.time() * comparison.spreads.At(size).high)});
    band.x.push_back(size.value());
    band.low.push_back(low);
    band.high.push_back(high);
  }
  if (!compared && comparison.library) chart.band = std::move(band);
  return chart;
}

Table CrossoverTable(const std::vector<collective::Crossover>& crossovers) {
  Table table;
  for (const auto& [size, below, above] : crossovers) {
    table.AddRow({{"Size", "size_bytes", size}, {"Below", "below", below}, {"Above", "above", above}});
  }
  return table;
}

Table TraceTable(const std::vector<collective::Arrival>& trace) {
  Table table;
  for (const collective::Arrival& hop : trace) {
    table.AddRow({{"Round", "round", hop.round},
                  {"From", "from", Sender(hop)},
                  {"Rank", "rank", hop.rank},
                  {"Action", "action", Action(hop)},
                  {"Holds", "value", fmt::format("{}", hop.value)}});  // Unrounded, to check by hand.
  }
  return table;
}

std::vector<std::string> CollectiveAssumptions(const Question& question, const Comparison& comparison) {
  std::vector<std::string> assumptions = {"Sent is what the busiest rank moves in each round, summed over the rounds."};
  if (!comparison.library) {
    std::vector<std::string> links;
    for (const collective::Hop& hop : question.hops) {
      const std::string where = question.system ? " on the " + question.system->levels[hop.level].name + " level" : "";
      links.push_back(
          fmt::format("α = {} a round and B = {} a rank{}", Format(hop.latency), Format(hop.bandwidth), where));
    }
    assumptions.push_back(
        fmt::format("Ideal, with {}, and no launch overhead. A round waits for its slowest hop.", Join(links, "; ")));
    if (question.hops.size() > 1) {
      assumptions.emplace_back(
          "A library may be faster than this: it runs many rings at once, and so uses every NIC of a node.");
    }
    return assumptions;
  }
  assumptions.push_back(fmt::format(
      "{} on a healthy {}, with ranks placed close together and the fastest algorithm chosen at every size.",
      comparison.library == collective::Library::kNccl ? "NCCL" : collective::kLibraries[*comparison.library],
      question.system->name));
  assumptions.emplace_back(
      "From and To hold 80% of public measurements, each predicted with its whole system left out of the fit.");
  if (comparison.basis == evidence::Basis::kExtrapolated) {
    assumptions.emplace_back(
        "Extrapolated: no such job on such hardware was measured. `podplan calibrate` fits your own logs.");
  }
  return assumptions;
}

}  // namespace

Value CollectiveJson(const Question& question, const Comparison& comparison) {
  const auto row = [&](const Priced& priced) {
    Value json = Value::Object();
    for (const Entry& entry : CostEntries(question, comparison, priced)) json.Add(entry.key, entry.cell.value());
    return json;
  };
  const auto crossover = [](const collective::Crossover& at) {
    return Value::Object({{"size_bytes", at.size}, {"below", at.below}, {"above", at.above}});
  };
  const auto arrival = [](const collective::Arrival& hop) {
    return Value::Object({{"round", hop.round},
                          {"from", Sender(hop)},
                          {"rank", hop.rank},
                          {"value", hop.value},
                          {"action", Action(hop)}});
  };
  Value json = Value::Object({{"collective", collective::kOps[question.op]},
                              {"ranks", question.group.ranks},
                              {"system", question.system ? Value(question.system->name) : Value()},
                              {"library", comparison.library ? collective::kLibraries[*comparison.library] : Value()},
                              {"basis", evidence::kBases[comparison.basis]}});
  json.Add("rows", Value::Array(comparison.rows, row));
  json.Add("alternatives", Value::Array(comparison.alternatives, row));
  json.Add("crossovers", Value::Array(comparison.crossovers, crossover));
  if (comparison.traced) {
    json.Add("trace_algorithm", collective::kAlgorithms[*comparison.traced]);
    json.Add("trace", Value::Array(comparison.trace, arrival));
  }
  return json;
}

Document CollectiveView(const Question& question, const Comparison& comparison) {
  Document document{.answer = CollectiveHeadline(question, comparison)};
  document.Add(CostTable(question, comparison, comparison.rows));
  if (question.group.ranks > 1) {
    const auto duration = [](Bytes /*size*/, Seconds time) { return time.value(); };
    const auto busbw = [&](Bytes size, Seconds time) { return Busbw(question, size, time).value(); };
    document.Add(Chart{"Time by size", CostChart(question, comparison, {"Time", Unit::kSeconds, true}, duration)});
    document.Add(Chart{"Bus bandwidth by size", CostChart(question, comparison, {"busbw", Unit::kBandwidth}, busbw)});
  }
  if (!comparison.alternatives.empty()) {
    document.Add(Heading{"Slower alternatives"});
    document.Add(CostTable(question, comparison, comparison.alternatives));
  }
  if (!comparison.crossovers.empty()) {
    document.Add(Heading{"Where the best choice changes"});
    document.Add(CrossoverTable(comparison.crossovers));
  }
  if (comparison.traced) {
    document.Add(Heading{fmt::format("Chunk 0 by {}", collective::kAlgorithms[*comparison.traced])});
    document.Add(TraceTable(comparison.trace));
  }
  document.assumptions = CollectiveAssumptions(question, comparison);
  return document;
}

}  // namespace podplan::commands
