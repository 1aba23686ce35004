#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "commands/plan_view.h"
#include "commands/scale/result.h"
#include "plan/serving/gates.h"
#include "serving/engines/traits.h"

namespace podplan::commands {
namespace {

using plan::ScaleRow;

std::string Name(const ScaleRow& row) { return plan::Label(row.split); }

std::string_view EngineTitle(const ScaleResult& result) { return TraitsOf(result.question.setup.engine).title; }

// What going from `before` to `row` trades: "saves 1.19 ms of reads and adds 2.71 ms of synchronisation".
std::string Trade(const ScaleResult& result, const ScaleRow& before, const ScaleRow& row) {
  const auto change = [](Seconds rise, std::string_view noun) {
    return fmt::format("{} {} of {}", rise > Seconds() ? "adds" : "saves", Format(std::max(rise, -rise)), noun);
  };
  const Seconds waiting = row.time[serving::StepPart::kLaunching] - before.time[serving::StepPart::kLaunching];
  const Seconds local = row.time.local() - before.time.local();
  const bool host_counts = std::max(waiting, -waiting) > before.step() / 100;
  return change(host_counts ? local - waiting : local, result.bound()) +
         (host_counts ? ", " + change(waiting, "waiting for the host") : "") + " and " +
         change(row.time.communication() - before.time.communication(), "synchronisation");
}

// " TP16 is not possible: ...", where the model or the system ends the sweep.
std::string Limit(const plan::Sweep& sweep) {
  if (sweep.doubling_limit.empty()) return "";
  return fmt::format(" TP{} is not possible: {}.", 2 * sweep.rows.back().tp, sweep.doubling_limit);
}

std::string Verdict(const ScaleResult& result) {
  const std::vector<ScaleRow>& rows = result.sweep.rows;
  const std::size_t best = *result.sweep.best;
  const ScaleRow& row = rows[best];
  if (const auto tie = std::ranges::find_if(rows, &ScaleRow::tie); tie != rows.end() && tie->tp < row.tp) {
    return fmt::format("{} is fastest, but {} ties with it on fewer GPUs, within the model's error: {} {}.", Name(row),
                       Name(*tie), Name(row), Trade(result, *tie, row));
  }
  if (best + 1 < rows.size()) {
    const ScaleRow& next = rows[best + 1];
    if (!next.refusal.empty()) {
      return fmt::format("Stay at {}: {} does not start, since {}.", Name(row), Name(next), next.refusal);
    }
    return fmt::format("Stay at {}: {} {}{}.", Name(row), Name(next), Trade(result, row, next),
                       next.tie ? ", a tie within the model's error" : "");
  }
  if (best == 0) return fmt::format("{} fits; it is the only size tried.", Name(row));
  const ScaleRow& before = rows[best - 1];
  if (std::ranges::count_if(rows, &ScaleRow::runs) == 1) {
    return fmt::format("Use {}: it is the only size tried that {}.{}", Name(row),
                       before.memory.fits() ? "starts" : "fits", Limit(result.sweep));
  }
  return fmt::format("Go to {}, the largest size tried: against {} it {}.{}", Name(row), Name(before),
                     Trade(result, before, row), Limit(result.sweep));
}

std::string NoTpRuns(const ScaleResult& result) {
  const std::vector<ScaleRow>& rows = result.sweep.rows;
  const auto fitting = std::ranges::find_if(rows, [](const ScaleRow& row) { return row.memory.fits(); });
  if (fitting != rows.end()) {
    return fmt::format(
        "No size that fits would start. At {}, {}. `podplan serve` also tries pipeline stages and "
        "attention DP.",
        Name(*fitting), fitting->refusal);
  }
  return fmt::format(
      "Nothing fits: {} needs {} on each GPU, which has {}.{} Shorten the context or the batch, quantise with "
      "--weights or --kv, or let `podplan serve` try pipeline stages and attention DP.",
      Name(rows.back()), Format(rows.back().memory.total()), Format(rows.back().memory.capacity), Limit(result.sweep));
}

// The later columns are there only for a sweep that needs them.
Table SweepTable(const plan::Sweep& sweep) {
  Table table{.main = true};
  for (const ScaleRow& row : sweep.rows) {
    table.AddRow(
        {{"TP", "tp", row.tp},
         {"Nodes", "nodes", row.nodes},
         {"Memory", "memory_bytes", row.memory.total()},
         {"Fits", "fits", row.memory.fits()},
         {"Local", "local_s", row.time.local()},
         {"Reduction", "collective_s", row.reduction.time()},
         {"Step", "step_s", row.step()},
         {"Speed-up", "speedup", Times(row.speedup)},
         {"Break-even", "break_even_s", row.break_even},
         {"EP", "ep", row.split.ep},
         {"Starts", "starts", row.refusal.empty()}},
        {{"local", "local_s", row.time.local()}, {"communication", "communication_s", row.time.communication()}});
  }
  if (std::ranges::all_of(sweep.rows, [](const ScaleRow& row) { return row.split.ep == 1; })) table.DropColumn("ep");
  if (std::ranges::all_of(sweep.rows, [](const ScaleRow& row) { return row.refusal.empty(); }))
    table.DropColumn("starts");
  if (sweep.best) table.marked = {static_cast<int>(*sweep.best)};
  return table;
}

Chart SweepChart(const plan::Sweep& sweep) {
  BarChart chart{.y = {"Step time", Unit::kSeconds}, .series = {{"Local", {}, "step"}, {"Communication", {}, "step"}}};
  for (const ScaleRow& row : sweep.rows) {
    chart.categories.push_back(Name(row) + (row.runs()          ? ""
                                            : row.memory.fits() ? " (does not start)"
                                                                : " (does not fit)"));
    chart.series[0].values.push_back(row.time.local().value());
    chart.series[1].values.push_back(row.time.communication().value());
  }
  return {"Local against communication time", chart};
}

// Why the reduction at `row` takes longer than the one before; empty where there is nothing to remark on.
std::string WhyDearer(const ScaleResult& result, const ScaleRow& before, const ScaleRow& row) {
  const bool leaves_node = row.nodes > 1 && before.nodes == 1;
  if (const int domain = result.question.setup.system.ScaleUpGpus(); row.tp > domain) {
    if (leaves_node) return " It leaves the node.";
    return before.tp <= domain && before.nodes > 1 ? " It leaves the scale-up domain." : "";
  }
  const std::string times = fmt::format("{} against {}", Format(row.reduction.time()), Format(before.reduction.time()));
  if (before.own_kernel && !row.own_kernel && !row.measured) {
    return fmt::format(" It stays in the scale-up domain, but {}'s own all-reduce {}, and NCCL's takes {}.",
                       EngineTitle(result), leaves_node ? "works only inside a node" : "does not cover it", times);
  }
  if (*row.saves >= Seconds()) return "";
  return fmt::format(" The links are the same, but each reduction waits for more GPUs: {}.", times);
}

std::string StepUp(const ScaleResult& result, const ScaleRow& before, const ScaleRow& row) {
  if (!row.refusal.empty()) return fmt::format("does not start: {}.", row.refusal);
  const Seconds saved = *row.saves;
  std::string text = fmt::format("{} {}.", saved >= Seconds() ? "saves" : "loses", Format(std::max(saved, -saved)));
  text += WhyDearer(result, before, row);
  if (saved < Seconds()) {
    text += row.break_even ? fmt::format(" It would tie at {} a reduction.", Format(*row.break_even))
                           : " It would lose even with free reductions.";
  }
  if (row.split.ep > 1 && before.split.ep == 1) text += " The experts cannot be cut so finely, so it takes EP.";
  if (row.kv_copies > 1 && before.kv_copies == 1) {
    text += fmt::format(" The cache stops shrinking: with {}, there are now {} copies of it.",
                        Counted(result.question.setup.model.kv_heads(), "KV head"), row.kv_copies);
  }
  return text;
}

void AddStepsUp(Document& document, const ScaleResult& result) {
  const std::vector<ScaleRow>& rows = result.sweep.rows;
  Facts steps;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    steps.items.emplace_back(fmt::format("TP{} to TP{}", rows[row - 1].tp, rows[row].tp),
                             StepUp(result, rows[row - 1], rows[row]));
  }
  if (steps.items.empty()) return;
  document.Add(Heading{"Each step up"});
  document.Add(steps);
}

void AddScaleFlips(Document& document, const ScaleResult& result) {
  if (!result.flips) return;
  Bullets lines;
  if (std::ranges::none_of(*result.flips, &plan::ScaleFlip::of_links)) {
    lines.items.push_back(result.sweep.rows[*result.sweep.best + 1].measured
                              ? "The next size's reduction is measured, so only its break-even applies to the links."
                              : fmt::format("Not the links: {} times their speed, in both latency and bandwidth, would "
                                            "not do it.",
                                            plan::kMostLinkFactor));
  }
  for (const plan::ScaleFlip& flip : *result.flips) {
    lines.items.push_back(fmt::format("With {} ({}), TP{} wins.", flip.change, FlagsOf(flip), flip.tp));
  }
  if (result.flips->empty()) lines.items.emplace_back("No larger batch or longer context that was tried would either.");
  document.Add(Heading{"What would make a larger TP pay"});
  document.Add(lines);
}

void AddLevers(Document& document, const ScaleResult& result) {
  Table table;
  for (const plan::Lever& lever : result.levers) {
    table.AddRow({{"Lever", "change", lever.change},
                  {"Saves", "saves_s", lever.saves},
                  {"Share", "share", Percent(lever.saves / result.best()->step())}});
  }
  document.Add(Heading{fmt::format("What would shorten the step at {}", Name(*result.best()))});
  document.Add(table);
}

// One sentence for each run of rows that rest on the same things.
void AddBases(Document& document, const std::vector<ScaleRow>& rows) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const ScaleRow& row = rows[index];
    names.push_back(Name(row));
    if (index + 1 < rows.size() && rows[index + 1].unmeasured == row.unmeasured) continue;
    std::string basis = "calibrated on public serving benchmarks";
    if (row.basis == evidence::Basis::kIdeal) basis = "ideal, at peak rates with no overheads and a flat ring";
    if (row.basis == evidence::Basis::kExtrapolated) {
      basis = "extrapolated, since no serving measurement covers " + Join(row.unmeasured, " or ");
    }
    document.assumptions.push_back(fmt::format("{}: {}.", Join(names, ", "), basis));
    names.clear();
  }
}

void AddAssumptions(Document& document, const ScaleResult& result) {
  const auto& [setup, job, sizes, measured] = result.question;
  std::vector<std::string>& assumptions = document.assumptions;
  assumptions.push_back(
      fmt::format("{} with {} weights and {} KV on {}{}: {} of {} of {} tokens{}.", setup.model.name,
                  model::kNumberFormats[model::MainFormat(setup.model)], model::kNumberFormats[setup.model.kv],
                  setup.system.name, result.ideal() ? "" : fmt::format(" under {}", EngineTitle(result)),
                  job.phase == serving::Phase::kDecode ? "one decode step" : "the whole prefill",
                  Counted(job.sequences, "sequence"), FormatNumber(job.tokens),
                  setup.model.has_experts() ? ", with every expert split over the TP group where that starts" : ""));
  if (const ScaleRow& largest = result.sweep.rows.back(); largest.reductions > 0) {
    assumptions.push_back(
        fmt::format("A step is its local time and {} all-reduces of {}. Speed-up and break-even, the reduction time "
                    "that would tie, are against the row before.",
                    FormatNumber(largest.reductions), Format(serving::ReductionSize(setup, job))));
  }
  AddBases(document, result.sweep.rows);
  for (const ScaleRow& row : result.sweep.rows) {
    if (!row.measured) continue;
    const plan::MeasuredReduction& run = measured.at(row.tp);
    assumptions.push_back(fmt::format("The reduction at {} is measured: {}{}.", Name(row), run.source,
                                      run.gpu.empty() ? "" : ", on " + run.gpu));
  }
}

}  // namespace

Document ScaleView(const ScaleResult& result) {
  const ScaleRow* best = result.best();
  Document document;
  document.answer =
      best == nullptr ? NoTpRuns(result)
                      : fmt::format("{} {} at {} takes {}, {}.", Verdict(result),
                                    result.question.job.phase == serving::Phase::kDecode ? "A step" : "The prefill",
                                    Name(*best), ShowRange(best->step(), best->spread), evidence::kBases[best->basis]);
  document.Add(SweepTable(result.sweep));
  document.Add(SweepChart(result.sweep));
  AddStepsUp(document, result);
  if (best != nullptr) {
    AddScaleFlips(document, result);
    AddLevers(document, result);
    AddBreakdown(document, fmt::format("Where the time goes at {}", Name(*best)), plan::TimeParts(best->time),
                 plan::MemoryParts(best->memory));
  }
  AddAssumptions(document, result);
  return document;
}

}  // namespace podplan::commands
