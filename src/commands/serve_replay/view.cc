#include <algorithm>

#include "base/text.h"
#include "commands/plan_view.h"
#include "commands/serve_replay/result.h"
#include "plan/replay/deployment.h"
#include "serving/engines/traits.h"

namespace podplan::commands {
namespace {

using plan::ReplayTrial;
using serving::Delay;

constexpr int kTraceLaunchLines = 8;
constexpr int kFinalistsShown = 6;

constexpr EnumNames<Delay, serving::kDelayCount> kDelayWords{
    "delay",
    {"waiting behind other prompts", "waiting for KV room", "waiting under the cap on sequences", "their own prefill",
     "moving their KV", "decoding", "others' prompts in their passes", "being pre-empted"}};

struct TargetLine {
  std::string name;
  Seconds reached, limit;
};

std::vector<TargetLine> TargetLines(const serving::ReplayTargets& targets, const serving::ReplayScore& score) {
  std::vector<TargetLine> lines;
  const auto add = [&](std::string_view name, const serving::LatencyTarget& target,
                       const serving::Percentiles& figures) {
    if (target.mean) lines.push_back({fmt::format("mean {}", name), figures.mean, *target.mean});
    if (target.p99) lines.push_back({fmt::format("p99 {}", name), figures.p99, *target.p99});
  };
  add("TTFT", targets.ttft, score.ttft);
  add("wait", targets.queueing, score.queueing);
  add("TPOT", targets.tpot, score.tpot);
  return lines;
}

// "p99 TTFT 2.1 s against 2 s", for each target or only for those missed.
std::string AgainstTargets(const serving::ReplayTargets& targets, const serving::ReplayScore& score) {
  std::vector<std::string> clauses;
  if (score.refused > 0) clauses.push_back(Counted(score.refused, "request") + " too long for a replica's memory");
  for (const auto& [name, reached, limit] : TargetLines(targets, score)) {
    if (score.meets_targets() || reached > limit) {
      clauses.push_back(fmt::format("{} {} against {}", name, Format(reached), Format(limit)));
    }
  }
  return Join(clauses, ", ");
}

std::string Ties(const std::vector<ReplayTrial>& finalists) {
  const auto others =
      std::ranges::count_if(finalists,
                            [&](const ReplayTrial& trial) {
                              return trial.score.meets_targets() && trial.plan.gpus() == finalists.front().plan.gpus();
                            }) -
      1;
  return others > 0 ? fmt::format(" It ties with {} on as many GPUs.", Counted(static_cast<double>(others), "other"))
                    : "";
}

std::string TraceHeadline(const TraceResult& result) {
  const plan::ReplayQuestion& question = result.question();
  const plan::ReplayAnswer& answer = result.answer();
  if (result.best() == nullptr) {
    return fmt::format("No deployment on {} can be replayed{}.", question.job.system.name,
                       answer.limit ? ": " + answer.limit->reason : "");
  }
  const auto& [plan, score, confidence] = *result.best();
  const std::string deployment =
      fmt::format("{} on {} of {}", plan::Label(plan), Counted(plan.gpus(), "GPU"), question.job.system.name);
  if (!answer.refusal.empty()) return fmt::format("{} would not start: {}.", deployment, answer.refusal);
  const int spare = question.job.spare;
  const std::string figures =
      AgainstTargets(question.targets, score) +
      (spare > 0 ? fmt::format(", with {}{} down", Counted(spare, "replica"), plan.prefill ? " of each pool" : "")
                 : "");
  const std::string_view basis = evidence::kBases[confidence.basis];
  if (score.meets_targets()) {
    return fmt::format("{} carries the trace: {}; {}.{}", deployment, figures, basis, Ties(answer.finalists));
  }
  if (question.job.pins.replicas)
    return fmt::format("{} does not carry the trace: {}; {}.", deployment, figures, basis);
  return fmt::format("No deployment tried carries the trace. The nearest is {}: {}; {}.", deployment, figures, basis);
}

// The targets that the model's error could overturn.
std::string Margin(const TraceResult& result) {
  const evidence::Confidence& confidence = result.best()->confidence;
  std::vector<std::string> close;
  for (const auto& [name, reached, limit] : TargetLines(result.question().targets, result.best()->score)) {
    const evidence::Spread spread = confidence.Of(name.ends_with("TPOT") ? "tpot_s" : "ttft_s");
    if (reached * spread.high > limit)
      close.push_back(fmt::format("{} could reach {}", name, Format(reached * spread.high)));
  }
  if (close.empty() || !result.answer().works()) return "";
  return fmt::format("The margin is within the model's error: {}. Tighten the target, or add --spare, for room.",
                     Join(close, " and "));
}

Table LatencyTable(const serving::ReplayScore& score) {
  Table table{.main = true};
  for (const auto& [name, figures] :
       {std::pair("TTFT", score.ttft), {"Wait", score.queueing}, {"TPOT", score.tpot}, {"Request", score.latency}}) {
    table.AddRow({{"", "figure", name},
                  {"Mean", "mean_s", figures.mean},
                  {"p50", "p50_s", figures.p50},
                  {"p90", "p90_s", figures.p90},
                  {"p99", "p99_s", figures.p99},
                  {"Worst", "max_s", figures.most}});
  }
  return table;
}

// "62% waiting for KV room, 30% their own prefill".
std::string Causes(const serving::Delays& delays, Delay first, Delay last) {
  constexpr double kLeastNamed = 0.05;
  std::vector<Delay> causes = serving::DelaysFrom(first, last);
  std::ranges::stable_sort(causes, std::greater(), [&](Delay delay) { return delays[delay]; });
  const Seconds total = delays.Sum(first, last);
  std::vector<std::string> shares;
  for (const Delay delay : causes) {
    if (delays[delay] > total * kLeastNamed)
      shares.push_back(fmt::format("{:.0f}% {}", 100 * delays[delay] / total, kDelayWords[delay]));
  }
  return shares.empty() ? "none" : fmt::format("{}: {}", Format(total), Join(shares, ", "));
}

std::string CacheLine(const plan::ReplayQuestion& question, const serving::ReplayScore& score) {
  if (question.trace.blocks.empty()) {
    return score.prefix_hit > 0 ? FormatPercent(score.prefix_hit) + " of prompt tokens, as assumed"
                                : "none: the trace does not say what prompts share; --prefix-hit assumes a share";
  }
  return fmt::format("{} of prompt tokens{}; an unlimited cache would hit {}", FormatPercent(score.prefix_hit),
                     question.offload ? fmt::format(", {} from the tier", FormatPercent(score.offload_hit)) : "",
                     FormatPercent(question.summary.reusable));
}

Facts TraceFacts(const TraceResult& result) {
  const plan::ReplayQuestion& question = result.question();
  const serving::TraceSummary& trace = question.summary;
  Facts facts{
      {{"Trace", fmt::format("{} over {}: {} a second, and {} in the busiest minute",
                             Counted(trace.requests, "request"), Format(trace.duration),
                             FormatNumber(trace.requests_per_s), FormatNumber(trace.peak_requests_per_s))},
       {"Tokens", fmt::format("{} in and {} out on average; {} in the longest request", FormatNumber(trace.input.mean),
                              FormatNumber(trace.output.mean), FormatNumber(trace.longest))}}};
  if (result.best() == nullptr) return facts;
  const serving::ReplayScore& score = result.best()->score;
  facts.items.insert(facts.items.end(),
                     {{"Within target", FormatPercent(score.within_target) + " of requests, each on its own"},
                      {"Cache hits", CacheLine(question, score)},
                      {"Pre-emptions", FormatNumber(score.preemptions)},
                      {"Slowest 1%, TTFT", Causes(score.slowest_to_start, Delay::kOtherPrompts, Delay::kTransfer)},
                      {"Slowest 1%, TPOT", Causes(score.slowest_to_generate, Delay::kDecode, Delay::kPreemption)}});
  if (const std::optional<double> cost = result.CostOf(result.chosen, *result.best())) {
    facts.items.emplace_back("Cost", FormatNumber(*cost) + " for a million output tokens, idle time included");
  }
  return facts;
}

std::string WorthSentence(const TraceResult& result) {
  const auto& [with, without] = *result.worth;
  const plan::Offload& offload = *result.question().offload;
  const std::string tier =
      fmt::format("{} {} at {} a GPU", Format(offload.size),
                  offload.place == plan::OffloadPlace::kHost ? "of host memory on each node" : "of pooled memory",
                  Format(plan::OffloadPath(result.question()).bandwidth));
  if (!with) return fmt::format("With {}, no deployment tried carries the trace, so its worth is unknown.", tier);
  if (!without)
    return fmt::format("Only with {} does any deployment tried carry the trace: {}.", tier, plan::Label(with->plan));
  const int saved = *result.worth->gpus_saved();
  return fmt::format("{} {}: the trace takes {} with it and {} without, where the cache hits {} and {}.", tier,
                     saved > 0 ? "saves " + Counted(saved, "GPU") : "saves no GPUs", with->plan.gpus(),
                     without->plan.gpus(), FormatPercent(with->score.prefix_hit),
                     FormatPercent(without->score.prefix_hit));
}

void AddTrialRow(Table& table, const TraceResult& result, std::size_t system, const ReplayTrial& trial) {
  const auto& [plan, score, confidence] = trial;
  table.AddRow({{"System", "system", result.questions[system].job.system.name},
                {"Deployment", "split", plan::Label(plan)},
                {"GPUs", "gpus", plan.gpus()},
                {"Carries it", "meets_targets", score.meets_targets()},
                {"p99 TTFT", "ttft_p99_s", score.ttft.p99},
                {"Mean TPOT", "tpot_s", score.tpot.mean},
                {"p99 TPOT", "tpot_p99_s", score.tpot.p99},
                {"Cost", "cost_per_million_tokens", result.CostOf(system, trial)}});
}

// Each system's best or, for one system, its finalists.
void AddFinalists(Document& document, const TraceResult& result) {
  Table table{.shown = kFinalistsShown};
  const bool systems = result.answers.size() > 1;
  for (std::size_t system = 0; system < result.answers.size(); ++system) {
    for (const ReplayTrial& trial : result.answers[system].finalists) {
      if (&trial == result.best()) table.marked = {table.rows()};
      AddTrialRow(table, result, system, trial);
      if (systems) break;
    }
  }
  if (table.rows() < 2) return;
  if (systems) table.shown.reset();
  if (!systems) table.DropColumn("system");
  table.DropEmptyColumns();
  document.Add(Heading{systems ? "The best on each system" : "The finalists"});
  document.Add(table);
}

void AddTraceAssumptions(Document& document, const TraceResult& result) {
  const plan::ReplayQuestion& question = result.question();
  const plan::ReplayAnswer& answer = result.answer();
  const model::Model& model = question.job.model;
  const serving::ReplayScore& score = result.best()->score;
  document.assumptions = {
      fmt::format("{} with {} weights and {} KV under {}, with the {} router and seed {}. The caches start empty.",
                  model.name, model::kNumberFormats[model::MainFormat(model)], model::kNumberFormats[model.kv],
                  TraitsOf(question.job.engine).title, serving::kRoutings[question.routing], question.seed),
      fmt::format(
          "With the pass model's error, the mean TTFT is {} and the mean TPOT {}. A queue near its limit magnifies "
          "that error, and no measured trace has checked the percentiles.",
          ShowRange(score.ttft.mean, result.best()->confidence.Of("ttft_s")),
          ShowRange(score.tpot.mean, result.best()->confidence.Of("tpot_s"))),
      fmt::format(
          "The formulas shortlisted the splits, and {} sized them. A finalist that does not carry the trace was "
          "tried on no more GPUs than the best before it.",
          Counted(answer.replays, "replay"))};
  if (const serving::Speculation& speculation = answer.setup->settings.speculation; speculation.on()) {
    document.assumptions.push_back(fmt::format("Each pass verifies {} and yields {}.",
                                               Counted(speculation.draft_tokens, "drafted token"),
                                               FormatNumber(answer.setup->tokens_per_pass())));
  }
}

}  // namespace

Document TraceView(const TraceResult& result) {
  Document document{.answer = TraceHeadline(result)};
  if (result.best() == nullptr) {
    document.Add(TraceFacts(result));
    return document;
  }
  if (result.worth) document.Add(Paragraph{WorthSentence(result)});
  if (const std::string margin = Margin(result); !margin.empty()) document.Add(Paragraph{margin});
  document.Add(LatencyTable(result.best()->score));
  document.Add(TraceFacts(result));
  for (Chart& chart : TraceCharts(result.best()->score, result.question().targets)) document.Add(std::move(chart));
  AddFinalists(document, result);
  if (result.answer().works()) AddLaunch(document, result.launch, kTraceLaunchLines);
  AddUnmeasured(document, result.best()->confidence.unmeasured);
  AddTraceAssumptions(document, result);
  return document;
}

}  // namespace podplan::commands
