#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "commands/json_views.h"
#include "commands/plan_blocks.h"
#include "commands/train/charts.h"
#include "plan/training/scaling.h"

namespace podplan::commands {
namespace {

constexpr int kPlansShown = 5;

std::string Gpus(const Value& object) { return Counted(object["gpus"].number(), "GPU"); }

std::string Verdict(const Value& plan) {
  return fmt::format("{} a step at {} MFU", ShowTimeAndRange(plan, "step"), ShowAt(plan, "mfu", Style::kPercent));
}

std::string OutOfMemoryAnswer(const Value& result) {
  const Value& plan = result["plans"][0];
  const Value& capacity = plan["gates"][0];
  const Value& remedy = result["remedy"];
  const std::string split = fmt::format("{} on {}", plan["shape"].text(), Gpus(plan));
  return fmt::format(
      "{} needs {} of a GPU's {}. {}",
      result["evaluated"].number() > 1 ? "Nothing fits: the leanest split, " + split + ","
                                       : "This split would run out of memory: " + split,
      ShowAt(capacity, "needed_bytes"), ShowAt(capacity, "available_bytes"),
      remedy.is_null() ? "No larger job that was tried fits either: shorten the sequence, or use GPUs with more memory."
                       : fmt::format("With {}, this fits: {}.", remedy["change"].text(), remedy["split"].text()));
}

std::string Takes(const Value& plan) { return fmt::format("{} takes {}.", plan["shape"].text(), Verdict(plan)); }

// The first row that fits and whose `key` is above `floor`, or null.
const Value* FirstThatFits(const Value& rows, std::string_view key, double floor = 0) {
  const auto row = std::ranges::find_if(
      rows.items(), [&](const Value& one) { return one[key].number() > floor && one["fits"].flag(); });
  return row == rows.items().end() ? nullptr : &*row;
}

std::string ScalingAnswer(const Value& result) {
  const Value& plan = result["plans"][0];
  const bool smallest = (*FirstThatFits(result["scaling"], "gpus"))["gpus"] == plan["gpus"];
  const Value* fall = FirstThatFits(result["scaling"], "gpus", plan["gpus"].number());
  if (fall == nullptr && smallest)
    return fmt::format("Of the sizes tried, only {} can run: {}", Gpus(plan), Takes(plan));
  if (fall == nullptr) {
    return fmt::format("More GPUs still pay at {}, the largest size tried that can run: {}", ShowAt(plan, "gpus"),
                       Takes(plan));
  }
  return fmt::format("More GPUs {} {}: {} At {}, efficiency falls to {} ({}).",
                     smallest ? "do not pay past the smallest size tried that fits," : "pay up to",
                     ShowAt(plan, "gpus"), Takes(plan), ShowAt(*fall, "gpus"),
                     ShowAt(*fall, "efficiency", Style::kPercent), ShowAt(*fall, "reason"));
}

std::string DomainAnswer(const Value& result) {
  const Value& rows = result["domains"];
  const Value& smallest = *FirstThatFits(rows, "domain_gpus");
  const Value& chosen = *FirstThatFits(rows, "domain_gpus", result["domain_gpus"].number() - 1);
  std::string answer =
      fmt::format("A scale-up domain of {} is {}: {}", Counted(chosen["domain_gpus"].number(), "GPU"),
                  chosen["slowdown"].number() > 0 ? "enough" : "the quickest tried", Takes(result["plans"][0]));
  if (chosen["slowdown"].number() > 0) {
    answer += fmt::format(" That is {} slower than the quickest, within the model's error.",
                          ShowAt(chosen, "slowdown", Style::kPercent));
  }
  if (&smallest == &chosen) return answer;
  return fmt::format("{} A domain of {} is {} slower ({}).", answer, ShowAt(smallest, "domain_gpus"),
                     ShowAt(smallest, "slowdown", Style::kPercent), ShowAt(smallest, "reason"));
}

std::string TrainAnswer(const Value& result) {
  const Value& plan = result["plans"][0];
  if (!plan["fits"].flag()) return OutOfMemoryAnswer(result);
  if (!plan["refusal"].is_null()) {
    return fmt::format("This split would not start: {}. If it did, it would take {}.", plan["refusal"].text(),
                       Verdict(plan));
  }
  if (!result["scaling"].is_null()) return ScalingAnswer(result);
  if (!result["domains"].is_null()) return DomainAnswer(result);
  std::string answer =
      fmt::format("Train {} on {} as {}: {}.", result["model"].text(), Gpus(plan), plan["shape"].text(), Verdict(plan));
  if (result["tokens"].is_null()) return answer;
  return fmt::format("{} {} tokens take {}.", answer, ShowAt(result, "tokens", Style::kCount), ShowAt(plan, "run_s"));
}

// `first`, the figures that every table has, then `last`.
JsonTable PlanTable(const Value& result, const Value& rows, std::vector<JsonColumn> first,
                    const std::vector<JsonColumn>& last) {
  first.insert(first.end(), {{"Step", "step_s"}, {"MFU", "mfu", Style::kPercent}});
  if (!result["tokens"].is_null()) first.push_back({"Days", "days"});
  if (!result["plans"][0]["cost"].is_null()) first.push_back({"Cost", "cost", Style::kCount});
  first.insert(first.end(), last.begin(), last.end());
  return {.columns = first, .rows = rows};
}

// The main table of a curve, with the row whose `key` is `chosen` picked out.
void AddCurve(Document& document, JsonTable table, std::string_view key, const Value& chosen) {
  // A size that does not fit has no speed worth showing.
  table.rows = Value::Array(table.rows.items(), [](Value row) {
    for (const char* figure : {"step_s", "mfu", "days", "cost"}) {
      if (!row["fits"].flag()) row.Set(figure, Value());
    }
    return row;
  });
  const std::vector<Value>& rows = table.rows.items();
  const auto row = std::ranges::find_if(rows, [&](const Value& one) { return one[key] == chosen; });
  table.marked = {static_cast<int>(row - rows.begin())};
  table.main = true;
  document.Add(table);
}

std::string Sharding(const Value& plan) {
  const std::vector<std::string> sharded = {"nothing", "the optimiser", "optimiser and gradients",
                                            "optimiser, gradients and weights"};
  const std::int64_t zero = plan["zero"].integer();
  const double ranks = plan["dp"].number() * plan["cp"].number() / plan["shard_copies"].number();
  if (ranks == 1 && plan["shard_copies"].number() == 1) return "none: no two GPUs hold the same weights";
  return fmt::format("ZeRO {}: {} sharded{}", zero, sharded[zero], zero > 0 ? " over " + Counted(ranks, "rank") : "");
}

std::string Placement(const Value& plan) {
  std::vector<std::string> groups;
  for (const Value& group : plan["groups"].items()) {
    const char initial = static_cast<char>(group["name"].text().front() - 'a' + 'A');
    groups.push_back(fmt::format("{}P at {} level", initial, group["level"].text()));
  }
  return groups.empty() ? "none" : Join(groups, ", ");
}

Facts PlanFacts(const Value& plan) {
  std::string split = plan["shape"].text();
  if (plan["sequence_parallel"].flag()) split += ", sequence parallel";
  if (plan["cp"].number() > 1) split += plan["cp_method"].text() == "ring" ? ", ring CP" : ", all-to-all CP";
  std::string schedule =
      fmt::format("{} of {}", Counted(plan["micro_batches"].number(), "micro-batch", "micro-batches"),
                  Counted(plan["micro_batch"].number(), "sequence"));
  if (plan["virtual_stages"].number() > 1) schedule += ", " + ShowAt(plan, "virtual_stages") + " virtual stages";
  Facts facts{{{"Split", split},
               {"Schedule", schedule},
               {"Sharding", Sharding(plan)},
               {"Recomputation", plan["recompute"].text()},
               {"Traffic", Placement(plan)},
               {"Step", fmt::format("{}, {}", ShowTimeAndRange(plan, "step"), plan["basis"].text())},
               {"Throughput", ShowAt(plan, "tokens_per_s", Style::kCount) + " tokens/s"},
               {"Peak allocated", ShowAt(plan, "memory_bytes")}}};
  if (!plan["run_s"].is_null()) {
    std::string run = fmt::format("{}, {} GPU-hours", ShowTimeAndRange(plan, "run"), ShowAt(plan, "gpu_hours"));
    if (!plan["cost"].is_null()) run += ", costing " + ShowAt(plan, "cost");
    facts.items.emplace_back("Whole run", run);
  }
  return facts;
}

std::vector<std::string> TrainAssumptions(const Value& result) {
  const Value& plan = result["plans"][0];
  std::vector<std::string> notes = {fmt::format(
      "{} in {} on {}, {} of {} tokens a step, with Adam; {} priced.", result["framework"].text(),
      result["precision"].text(), result["system"].text(), Counted(result["global_batch"].number(), "sequence"),
      ShowAt(result, "seq"), Counted(result["evaluated"].number(), "split"))};
  if (plan["basis"].text() == "ideal") {
    notes.emplace_back("Ideal: matrix products at peak rates, no overheads, and no traffic hidden behind compute.");
  } else {
    notes.emplace_back("The range covers 80% of the errors on measured runs that were left out of the fit.");
    if (result["framework"].text() == "fsdp") {
      notes.emplace_back("FSDP's rates come from LLM Foundry's runs. Newer attention kernels are quicker than theirs.");
    }
  }
  if (!plan["unmeasured"].items().empty()) {
    notes.push_back(
        fmt::format("Extrapolated, so the range is a wide one and may still be too narrow. No measured run has: {}.",
                    ShowAt(plan, "unmeasured")));
  }
  notes.push_back(fmt::format("MFU is against the dense {} peak; it counts causal attention and no recomputation.",
                              result["precision"].text()));
  if (!result["expert_imbalance"].is_null()) {
    notes.push_back(result["expert_imbalance"].number() > 1
                        ? fmt::format("The busiest expert rank gets {} the mean load.",
                                      ShowAt(result, "expert_imbalance", Style::kTimes))
                        : "Routing is even but for chance. A router's preferences add time and memory: see "
                          "--expert-imbalance.");
  }
  if (!result["scaling"].is_null()) {
    notes.push_back(fmt::format("Efficiency is work for each GPU against the best smaller size; it pays from {}.",
                                FormatPercent(plan::kPayingEfficiency)));
  }
  if (!result["tokens"].is_null()) notes.emplace_back("The whole run has no time for checkpoints, tests or failures.");
  return notes;
}

void AddCurves(Document& document, const Value& result) {
  if (const Value& rows = result["scaling"]; !rows.is_null()) {
    AddCurve(document,
             PlanTable(result, rows, {{"GPUs", "gpus"}, {"Best split", "shape"}},
                       {{"Efficiency", "efficiency", Style::kPercent}, {"Main loss", "reason"}}),
             "gpus", result["plans"][0]["gpus"]);
    document.Add(ScalingChart(result));
  }
  if (const Value& rows = result["domains"]; !rows.is_null()) {
    AddCurve(document,
             PlanTable(result, rows, {{"Domain", "domain_gpus"}, {"Best split", "shape"}},
                       {{"Slower by", "slowdown", Style::kPercent}, {"Main loss", "reason"}}),
             "domain_gpus", result["domain_gpus"]);
    document.Add(DomainChart(result));
  }
}

Document TrainView(const Value& result) {
  const Value& plan = result["plans"][0];
  Document document{.answer = TrainAnswer(result), .assumptions = TrainAssumptions(result)};
  AddCurves(document, result);
  const bool curve = !document.blocks.empty();
  if (curve) document.Add(Heading{"The plan"});
  document.Add(PlanFacts(plan));
  AddBreakdown(document, plan, "Where a step's time goes (traffic as far as it is not hidden)");
  if (plan["pp"].number() > 1) {
    document.Add(PipelineChart(plan));
    document.Add(StageMemoryChart(plan));
  }
  AddGates(document, plan);

  const Value rows = Value::Array(result["plans"].items(), [&](const Value& one) {
    Value row = one;
    if (&one == &plan) row.Set("tie", Value());
    return row;
  });
  JsonTable plans = PlanTable(result, rows,
                              {{"Split", "shape"},
                               {"Virtual", "virtual_stages"},
                               {"Micro", "micro_batch"},
                               {"ZeRO", "zero"},
                               {"Recompute", "recompute"}},
                              {{"Memory", "memory_bytes"}, {"Tie", "tie"}});
  plans.main = !curve;
  plans.shown = kPlansShown;
  document.Add(Heading{"The best plan of each shape"});
  document.Add(plans);
  AddRivals(document, result);
  AddFlips(document, result);
  if (plan["fits"].flag()) AddLaunch(document, plan);
  return document;
}

}  // namespace

std::vector<CommandView> TrainViews() { return {{"train", TrainView}}; }

}  // namespace podplan::commands
