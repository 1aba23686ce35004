#include "diagnose/explain/serving.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/format.h"
#include "plan/serving/gates.h"
#include "plan/serving/search.h"

namespace podplan::explain {
namespace {

// With more failures than this, the server did not carry the load that the figures seem to be for.
constexpr double kTolerableFailures = 0.05;

// The median stands in for a mean that a tool does not give: requests' times per token lie close together.
Figures MeasuredFigures(const ServingCase& run) {
  const ServingMeasurement& measured = run.measured;
  Figures figures;
  if (const auto tpot = measured.tpot.mean ? measured.tpot.mean : measured.tpot.median)
    figures[Metric::kTpot] = tpot->value();
  if (measured.ttft.mean) figures[Metric::kTtft] = measured.ttft.mean->value();
  const double output = run.question.job.workload.output;
  if (!figures[Metric::kTpot] && measured.ttft.median && measured.latency > measured.ttft.median && output > 1) {
    figures[Metric::kTpot] = (*measured.latency - *measured.ttft.median).value() / (output - 1);
  }
  // Under a rate that the server keeps up with, throughput only repeats the rate.
  if (run.question.aim.concurrency || !figures[Metric::kTpot]) figures[Metric::kThroughput] = measured.tokens_per_s;
  return figures;
}

JudgedRun JudgeServing(const ServingCase& run) {
  JudgedRun judged{.predicted = PredictServing(run).value()};
  const Figures measured = MeasuredFigures(run);
  for (const Metric metric : {Metric::kTpot, Metric::kTtft, Metric::kThroughput}) {
    if (!measured[metric] || !judged.predicted.figures[metric]) continue;
    judged.checks.push_back({metric, *measured[metric], *judged.predicted.figures[metric],
                             judged.predicted.confidence.Of(kMetrics[metric])});
  }
  judged.pace = PaceOf(judged.checks);
  const double failed = run.measured.failed.value_or(0);
  const double sent = failed + run.measured.requests.value_or(0);
  if (failed > kTolerableFailures * sent) {
    judged.fault = fmt::format("{} of its {} failed", FormatNumber(failed), Counted(sent, "request"));
  }
  return judged;
}

}  // namespace

std::optional<Prediction> PredictServing(const ServingCase& run) {
  const std::optional<plan::RatedPlan> plan = plan::Price(run.question);
  if (!plan || !plan->decodes() || !(plan->tokens_per_s > 0)) return std::nullopt;
  // Tokens that the client cannot take in wait in its sockets, so every time that it measures stretches alike.
  const double stretch = std::max(1.0, plan->tokens_per_s / run.client_tokens_per_s.value_or(plan->tokens_per_s));
  Prediction prediction{
      .confidence = plan->confidence, .split = plan::Label(*plan), .time = plan::TimeParts(plan->rates)};
  prediction.figures[Metric::kTpot] = plan->tpot.value() * stretch;
  if (plan->ttft > Seconds()) prediction.figures[Metric::kTtft] = plan->ttft.value() * stretch;
  prediction.figures[Metric::kThroughput] = plan->tokens_per_s / stretch;
  return prediction;
}

Bytes KvCapacity(const plan::ServingJob& job) {
  const plan::PoolPins& pins = job.pins;
  const serving::ServingSetup setup = plan::SetupOf(job);
  const serving::ServingSplit split{pins.tp.value_or(1), pins.attention_dp.value_or(1), pins.pp.value_or(1),
                                    pins.ep.value_or(1), pins.cp.value_or(1)};
  return serving::Replica(setup, split, RoleOfPool(job.mode.value_or(plan::Mode::kAggregated)))
      .Memory(0, 0)
      .kv_capacity;
}

void SetKvCapacity(plan::ServingJob& job, Bytes capacity) { job.settings.kv_surplus += capacity - KvCapacity(job); }

double RequestGain(const Figures& before, const Figures& after, const serving::Workload& workload) {
  const auto latency = [&](const Figures& figures) {
    return figures[Metric::kTtft].value_or(0) + *figures[Metric::kTpot] * (workload.output - 1);
  };
  return latency(before) > 0 ? 1 - latency(after) / latency(before) : 0;
}

Explanation Explain(std::span<const ServingCase> runs, Advice advice) {
  Explanation explanation;
  for (const ServingCase& run : runs) explanation.runs.push_back(JudgeServing(run));
  const auto hypotheses = AnyOff(explanation.runs) ? ServingHypotheses(runs) : std::vector<Hypothesis<ServingCase>>();
  const std::optional<Chosen> cause = Conclude(Priced(hypotheses, runs, PredictServing), explanation);

  const auto load = [](const ServingCase& run) {
    const plan::Aim& aim = run.question.aim;
    return std::pair(aim.concurrency ? *aim.concurrency : run.measured.open.value_or(*aim.requests_per_s),
                     run.question.job.workload.input);
  };
  const auto typical = std::ranges::max_element(runs, {}, load);
  explanation.typical = static_cast<std::size_t>(typical - runs.begin());
  ServingCase as_run = *typical;
  std::optional<Change> cure;
  if (cause) {
    const Hypothesis<ServingCase>& hypothesis = hypotheses[cause->hypothesis];
    hypothesis.trials[cause->trial].apply(as_run);
    if (!hypothesis.cure.empty()) cure = {hypothesis.cure, {}, explanation.runs[explanation.typical].predicted.figures};
  }
  explanation.as_run = PredictServing(as_run).value().figures;
  if (advice == Advice::kChanges) AdviseServing(*typical, as_run, cure, explanation);
  return explanation;
}

}  // namespace podplan::explain
