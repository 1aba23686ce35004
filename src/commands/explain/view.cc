#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "base/text.h"
#include "commands/explain/result.h"
#include "commands/plan_view.h"

namespace podplan::commands {
namespace {

using explain::Metric;

constexpr int kMostRunsShown = 10;
constexpr std::size_t kMostCausesShown = 3;
constexpr std::size_t kMostSweepsDetailed = 20;

Cell FigureCell(Metric metric, std::optional<double> value) {
  if (!value) return {};
  return metric == Metric::kThroughput ? Cell(*value) : Cell(Seconds(*value));
}

std::string VerdictWords(const explain::JudgedRun& run) {
  if (run.pace == explain::Pace::kExpected) return "in range";
  return fmt::format("{} {}", ShortTitle(Telling(run.checks).metric),
                     run.pace == explain::Pace::kSlower ? "slow" : "fast");
}

std::string Lengths(const RunWithJob& run) {
  return run.flags.contains("input") && run.flags.contains("output")
             ? run.flags.at("input") + "/" + run.flags.at("output")
             : "";
}

Cell TextCell(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

// Sweep by sweep and in order of load, since a shell lists c128 before c16. Runs with no prediction come last.
std::vector<std::size_t> OrderShown(const ExplainResult& result) {
  std::vector<std::size_t> order(result.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const RunWithJob& run = result.runs[index];
    return run.place ? std::pair(run.place->sweep, std::strtod(LoadOf(run).c_str(), nullptr))
                     : std::pair(result.sweeps.size(), 0.0);
  });
  return order;
}

Table RunTable(const ExplainResult& result) {
  Table table{.main = true, .shown = kMostRunsShown};
  for (const std::size_t index : OrderShown(result)) {
    const RunWithJob& run = result.runs[index];
    const explain::JudgedRun* judged = result.Judged(index);
    const auto predicted = [&](Metric metric) {
      const bool compared =
          judged != nullptr && std::ranges::count(judged->checks, metric, &explain::Check::metric) > 0;
      return compared ? FigureCell(metric, judged->predicted.figures[metric]) : Cell();
    };
    const auto* served = std::get_if<explain::ServingMeasurement>(&run.recorded.measured);
    const auto* trained = std::get_if<explain::TrainingMeasurement>(&run.recorded.measured);
    if (judged != nullptr && judged->pace == explain::Pace::kSlower) table.marked.push_back(table.rows());
    table.AddRow({{"Run", "run", index + 1},
                  {"Load", "load", TextCell(LoadOf(run))},
                  {"In/out", "lengths", TextCell(Lengths(run))},
                  {"TPOT", "tpot_s", served ? served->tpot.mean : std::nullopt},
                  {"Median TPOT", "tpot_p50_s", served && !served->tpot.mean ? served->tpot.median : std::nullopt},
                  {"Predicted", "predicted_tpot_s", predicted(Metric::kTpot)},
                  {"TTFT", "ttft_s", served ? served->ttft.mean : std::nullopt},
                  {"Median TTFT", "ttft_p50_s", served && !served->ttft.mean ? served->ttft.median : std::nullopt},
                  {"Predicted", "predicted_ttft_s", predicted(Metric::kTtft)},
                  {"Tokens/s", "tokens_per_s", served ? served->tokens_per_s : std::nullopt},
                  {"Predicted", "predicted_tokens_per_s", predicted(Metric::kThroughput)},
                  {"Failed", "failed_requests", served && served->failed > 0 ? served->failed : std::nullopt},
                  {"Step", "step_s", trained ? trained->step : std::nullopt},
                  {"Predicted", "predicted_step_s", predicted(Metric::kStep)},
                  {"Tokens/s a GPU", "gpu_tokens_per_s", trained ? trained->gpu_tokens_per_s : std::nullopt},
                  {"Verdict", "verdict", judged ? Cell(VerdictWords(*judged)) : Cell()}});
  }
  table.DropEmptyColumns();
  return table;
}

Table SourceTable(const ExplainResult& result) {
  Table table;
  for (const RunWithJob& run : result.runs) {
    table.AddRow({{"Run", "run", table.rows() + 1},
                  {"File", "file", run.recorded.Where()},
                  {"Form", "form", run.recorded.form}});
  }
  return table;
}

Facts JobFacts(const RunWithJob& run, const explain::Prediction& predicted, bool one_of_several) {
  Facts facts{{{"Job", fmt::format("{} on {} with {}, {}", run.model->name, run.system,
                                   run.flags.at(run.serves() ? "engine" : "framework"), predicted.split)},
               {run.serves() ? "A token" : "A step",
                LargestParts(predicted.time, 4) + (one_of_several ? ", at " + LoadOf(run) : "")},
               {"Basis", ShowBasis(predicted.confidence)}}};
  if (!predicted.confidence.unmeasured.empty())
    facts.items.back().second += ": no run has " + Join(predicted.confidence.unmeasured, ", or ");
  if (const std::optional<Bytes> logged = run.recorded.job.kv_capacity) {
    facts.items.emplace_back("KV cache", Format(*logged) + " on each GPU, as logged");
  }
  if (!run.assumed.empty()) facts.items.emplace_back("Assumed", Join(run.assumed, ", "));
  return facts;
}

std::vector<report::Block> CauseBlocks(const explain::Explanation& explanation) {
  std::vector<report::Block> blocks;
  if (explanation.pace == explain::Pace::kExpected) return blocks;
  Bullets causes;
  for (const explain::Cause& cause :
       std::span(explanation.causes).first(std::min(kMostCausesShown, explanation.causes.size()))) {
    std::string finding = cause.finding;
    finding[0] = static_cast<char>(std::toupper(finding[0]));
    if (!cause.flags.empty()) finding += fmt::format(" ({})", Spelt(cause.flags));
    if (explanation.causes.size() > 1) finding += fmt::format(", {:.0f}% likely", 100 * cause.likelihood);
    causes.items.push_back(fmt::format("{}. {}", finding, cause.confirm));
  }
  if (!causes.items.empty()) return {Heading{"Causes that fit, and how to confirm each"}, causes};
  const std::string lead = explanation.pace == explain::Pace::kSlower
                               ? "Tried, and no fit: " + Join(explanation.ruled_out, ", ")
                               : "A lower precision or more GPUs than the job above has would make a run faster";
  return {Paragraph{lead + ". Check the job; if it is right, `podplan calibrate` learns this site's pace."}};
}

void AddChange(Table& table, const std::string& action, const std::string& flags, const explain::Figures& figures,
               std::optional<double> gain) {
  const auto cell = [&](Metric metric) { return FigureCell(metric, figures[metric]); };
  table.AddRow({{"Change", "change", action},
                {"Flag", "flags", TextCell(flags)},
                {"TPOT", "tpot_s", cell(Metric::kTpot)},
                {"TTFT", "ttft_s", cell(Metric::kTtft)},
                {"Tokens/s", "tokens_per_s", cell(Metric::kThroughput)},
                {"Step", "step_s", cell(Metric::kMeanStep)},
                {"Time saved", "gain", Percent(gain ? std::optional(std::round(100 * *gain) / 100) : std::nullopt)}});
}

std::vector<report::Block> AdviceBlocks(const explain::Explanation& explanation, const RunWithJob& run,
                                        const Replan& replan) {
  std::vector<report::Block> blocks;
  if (!explanation.changes.empty()) {
    Table table;
    AddChange(table, explanation.causes.empty() ? "As predicted" : "As run, with the first cause", "",
              explanation.as_run, std::nullopt);
    for (const explain::Change& change : explanation.changes)
      AddChange(table, change.action, Spelt(change.flags), change.predicted, change.gain);
    table.DropEmptyColumns();
    blocks = {Heading{"What would help most at " + LoadOf(run)}, table};
  }
  if (const std::optional<explain::Change>& best = explanation.best) {
    constexpr double kNoticeable = 0.02;
    const std::string_view unit = run.serves() ? "request" : "step";
    blocks.emplace_back(Paragraph{
        best->gain < kNoticeable
            ? fmt::format("No other plan for this job on these GPUs makes a {} noticeably shorter.", unit)
            : fmt::format("The best plan for this job on these GPUs is {}, where a {} takes {:.0f}% less time:",
                          best->action, unit, 100 * best->gain)});
    if (best->gain >= kNoticeable) blocks.emplace_back(Code{replan.CommandLine()});
  }
  return blocks;
}

std::vector<report::Block> SweepBlocks(const ExplainResult& result, std::size_t index) {
  const ExplainedSweep& sweep = result.sweeps[index];
  const explain::Explanation& explanation = sweep.explanation;
  const RunWithJob& typical = result.runs[sweep.runs[explanation.typical]];
  const explain::JudgedRun& judged = explanation.runs[explanation.typical];
  std::vector<report::Block> blocks = {JobFacts(typical, judged.predicted, sweep.runs.size() > 1)};
  std::ranges::move(CauseBlocks(explanation), std::back_inserter(blocks));
  std::ranges::move(SweepCharts(result, sweep), std::back_inserter(blocks));
  if (const std::optional<Chart> steps = StepChart(typical, &judged)) blocks.emplace_back(*steps);
  std::ranges::move(AdviceBlocks(explanation, typical, result.replans[index]), std::back_inserter(blocks));
  return blocks;
}

// What the reader had to work out, what is lacking, and what no figure shows. Each is said once.
Bullets Remarks(const ExplainResult& result) {
  Bullets remarks;
  const auto add = [&](const std::string& remark) {
    constexpr std::size_t kMostRemarks = 5;
    if (remarks.items.size() < kMostRemarks && std::ranges::count(remarks.items, remark) == 0)
      remarks.items.push_back(remark);
  };
  for (std::size_t index = 0; index < result.runs.size(); ++index) {
    const RunWithJob& run = result.runs[index];
    const io::RecordedJob& job = run.recorded.job;
    const bool in_headline = result.sweeps.empty() && run.missing == result.runs.front().missing &&
                             run.obstacle == result.runs.front().obstacle;
    if (!run.predictable() && !in_headline) {
      add(fmt::format("Not predicted: {}. {}", run.recorded.file,
                      run.missing.empty() ? run.obstacle : "Add " + Join(run.missing, ", ") + "."));
    }
    if (!run.model && !job.model.empty())
      add(fmt::format("The model {} is no preset; give its config.json as --model.", Quoted(job.model)));
    if (run.system.empty() && !job.gpu.empty()) add(fmt::format("No preset has the GPU {}.", Quoted(job.gpu)));
    const auto* served = std::get_if<explain::ServingMeasurement>(&run.recorded.measured);
    if (served != nullptr && served->failed > 0) add("The figures cover only the requests that succeeded.");
    for (const std::string& note : run.recorded.notes) add(note);
  }
  return remarks;
}

}  // namespace

Document ExplainView(const ExplainResult& result) {
  Document document{.answer = ExplainHeadline(result)};
  document.Add(RunTable(result));
  if (Bullets remarks = Remarks(result); !remarks.items.empty()) document.Add(std::move(remarks));
  if (result.sweeps.empty()) {
    if (const std::optional<Chart> steps = StepChart(result.runs.front(), nullptr)) document.Add(*steps);
  } else {
    for (report::Block& block : SweepBlocks(result, 0)) document.Add(std::move(block));
    const explain::Explanation& first = result.sweeps.front().explanation;
    AddBreakdown(document,
                 result.runs[result.sweeps.front().runs.front()].serves() ? "Time per output token" : "Time of a step",
                 first.runs[first.typical].predicted.time, {});
    document.assumptions = {
        "A range holds 80% of like runs, so one sound run in ten is above it by chance.",
        "Causes are found by pricing the job again under each. They are hypotheses until confirmed.",
        "Each change is priced alone, and its gain is against the prediction, not the measurement."};
  }
  for (std::size_t index = 1; index < std::min(result.sweeps.size(), kMostSweepsDetailed); ++index) {
    const ExplainedSweep& sweep = result.sweeps[index];
    document.AddDetail(Heading{fmt::format("The deployment of run {}", sweep.runs.front() + 1)});
    document.AddDetail(Paragraph{SweepHeadline(result, sweep)});
    for (report::Block& block : SweepBlocks(result, index)) document.AddDetail(std::move(block));
  }
  document.AddDetail(Heading{"Where each run was read"});
  document.AddDetail(SourceTable(result));
  return document;
}

}  // namespace podplan::commands
