// AdviseServing of diagnose/explain/serving.h.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/format.h"
#include "diagnose/explain/serving.h"
#include "serving/engines/traits.h"

namespace podplan::explain {
namespace {

constexpr double kHighMemoryShare = 0.95;
constexpr int kUsualChunk = 8192;

// Prices changes to one job, each on its own.
class ServingAdviser {
 public:
  ServingAdviser(const ServingCase& as_run, const Figures& before) : as_run_(as_run), before_(before) {}

  std::optional<Change> Try(std::string action, Flags flags, const std::function<void(plan::ServingJob&)>& edit) const {
    ServingCase changed = as_run_;
    edit(changed.question.job);
    const std::optional<Prediction> after = PredictServing(changed);
    if (!after || KvCapacity(changed.question.job) <= Bytes()) return std::nullopt;
    return Change{std::move(action), std::move(flags), after->figures,
                  RequestGain(before_, after->figures, changed.question.job.workload)};
  }

  std::vector<std::optional<Change>> Settings() const {
    const plan::ServingJob& job = as_run_.question.job;
    const serving::Controls& controls = TraitsOf(job.engine).controls;
    std::vector<std::optional<Change>> changes;
    if (job.settings.max_seqs) {
      const double users = as_run_.question.aim.concurrency.value_or(2 * *job.settings.max_seqs);
      const double groups = 1.0 * job.pins.replicas.value_or(1) * job.pins.attention_dp.value_or(1);
      const auto cap = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp(users / groups, 1.0, 4096.0))));
      if (cap > *job.settings.max_seqs) {
        changes.push_back(Try(fmt::format("Raise {}", controls.max_seqs), Flags{{"max-seqs", fmt::to_string(cap)}},
                              [=](plan::ServingJob& to) { to.settings.max_seqs = cap; }));
      }
    }
    if (!job.settings.cuda_graphs) {
      changes.push_back(Try(fmt::format("Drop {}", controls.eager), Flags{{"cuda-graphs", "on"}},
                            [](plan::ServingJob& to) { to.settings.cuda_graphs = true; }));
    }
    changes.push_back(Try(fmt::format("Raise {}", controls.memory_share),
                          Flags{{"memory-share", fmt::to_string(kHighMemoryShare)}},
                          [](plan::ServingJob& to) { to.settings.memory_share = kHighMemoryShare; }));
    std::optional<Change> best_chunk;
    for (const int tokens : {kUsualChunk / 4, kUsualChunk, kUsualChunk * 2, kUsualChunk * 4}) {
      const auto change =
          Try(fmt::format("Set {}", controls.chunk_tokens), Flags{{"chunk-tokens", fmt::to_string(tokens)}},
              [=](plan::ServingJob& to) { to.settings.chunk_tokens = tokens; });
      if (change && (!best_chunk || change->gain > best_chunk->gain)) best_chunk = change;
    }
    changes.push_back(best_chunk);
    return changes;
  }

  // These change what the model outputs, or need more than a flag, and the wording says so.
  std::vector<std::optional<Change>> Formats() const {
    using model::NumberFormat;
    const plan::ServingJob& job = as_run_.question.job;
    const bool has_fp8 = job.system.gpu().MultipliesIn(NumberFormat::kFp8);
    std::vector<std::optional<Change>> changes;
    if (has_fp8 && job.model.kv == NumberFormat::kBf16) {
      changes.push_back(Try("Keep KV in FP8, if quality allows", Flags{{"kv", "fp8"}},
                            [](plan::ServingJob& to) { to.model.kv = NumberFormat::kFp8; }));
    }
    if (has_fp8 && MainFormat(job.model) == NumberFormat::kBf16) {
      changes.push_back(
          Try("Serve FP8 weights, if quality allows", Flags{{"weights", "fp8"}}, [](plan::ServingJob& to) {
            to.model = serving::ServedModel(to.model, NumberFormat::kFp8, std::nullopt, to.engine);
          }));
    }
    if (job.settings.speculation.method == serving::Drafter::kNone && !job.model.draft.empty()) {
      changes.push_back(Try("Draft with the model's MTP layers", Flags{{"speculate", "mtp"}},
                            [](plan::ServingJob& to) { to.settings.speculation.method = serving::Drafter::kMtp; }));
    }
    return changes;
  }

 private:
  const ServingCase& as_run_;
  const Figures& before_;
};

// The same model, requests and load on the same GPUs, with the split and the engine's settings left to the search.
std::optional<Change> BestDeployment(plan::ServingQuestion question, const Figures& before) {
  plan::ServingJob& job = question.job;
  job.pins = job.prefill_pins = {};
  job.mode.reset();
  job.settings = {.prefix_caching = job.settings.prefix_caching, .speculation = job.settings.speculation};
  question.aim.goal = question.aim.concurrency ? plan::Goal::kThroughput : plan::Goal::kLatency;
  const plan::ServingOutcome outcome = plan::BestPlan(question, job.system, job.gpus);
  if (!outcome.plan || outcome.limit) return std::nullopt;
  Change best{.action = plan::Label(*outcome.plan),
              .flags = question.aim.concurrency ? Flags() : Flags{{"goal", "latency"}}};
  best.predicted[Metric::kTpot] = outcome.plan->tpot.value();
  best.predicted[Metric::kTtft] = outcome.plan->ttft.value();
  best.predicted[Metric::kThroughput] = outcome.plan->tokens_per_s;
  best.gain = RequestGain(before, best.predicted, job.workload);
  return best;
}

}  // namespace

void AdviseServing(const ServingCase& intended, const ServingCase& as_run, const std::optional<Change>& cure,
                   Explanation& explanation) {
  const ServingAdviser adviser(as_run, explanation.as_run);
  for (const auto& changes : {adviser.Settings(), adviser.Formats()}) {
    for (const std::optional<Change>& change : changes) {
      if (change) explanation.changes.push_back(*change);
    }
  }
  if (cure) {
    explanation.changes.push_back(*cure);
    explanation.changes.back().gain = RequestGain(explanation.as_run, cure->predicted, intended.question.job.workload);
  }
  KeepWorthwhile(explanation.as_run, explanation.changes);
  plan::ServingQuestion question = intended.question;
  question.job.workload = as_run.question.job.workload;
  question.job.settings.prefix_caching = as_run.question.job.settings.prefix_caching;
  explanation.best = BestDeployment(std::move(question), explanation.as_run);
  if (const double hit = as_run.question.job.workload.prefix_hit; explanation.best && hit > 0) {
    explanation.best->flags["prefix-hit"] = fmt::to_string(hit);
  }
}

}  // namespace podplan::explain
