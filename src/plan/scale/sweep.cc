#include "plan/scale/sweep.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "plan/compare.h"
#include "serving/engines/rules.h"
#include "serving/situation.h"

namespace podplan::plan {
namespace {

using serving::Replica;
using serving::ScalePoint;

bool IsOwnKernel(const collective::Cost& reduction) { return reduction.algorithm.ends_with("_shot"); }

// An engine that has a faster all-reduce of its own never makes the NCCL call that a log times.
ScalePoint PriceReplica(const ScaleQuestion& question, const Replica& replica) {
  const ScalePoint modelled = serving::Scale(replica, question.job, std::nullopt);
  const auto found = question.measured.find(modelled.tp);
  if (found == question.measured.end()) return modelled;
  const MeasuredReduction& run = found->second;
  const collective::Cost& model = modelled.reduction;
  if (run.startup && IsOwnKernel(model) && model.time() < run.time) return modelled;
  const Seconds startup = run.startup.value_or(run.time * (model.startup / model.time()));
  return serving::Scale(replica, question.job,
                        collective::Cost{.algorithm = "measured", .startup = startup, .transfer = run.time - startup});
}

// With the least EP that starts.
ScaleRow RowAt(const ScaleQuestion& question, int tp) {
  const serving::ServingSetup& setup = question.setup;
  const std::vector<int> eps = setup.model.has_experts() ? Divisors(tp) : std::vector{1};
  const auto starts =
      std::ranges::find_if(eps, [&](int ep) { return serving::BrokenRule(setup, {.tp = tp, .ep = ep}).empty(); });
  const Replica replica(setup, {.tp = tp, .ep = starts == eps.end() ? 1 : *starts});
  ScaleRow row{PriceReplica(question, replica), replica.split()};
  if (starts == eps.end()) row.refusal = serving::BrokenRule(setup, {.tp = tp, .ep = eps.back()});
  row.nodes = setup.system.Nodes(tp);
  row.kv_copies = std::max(1, tp / setup.model.kv_heads());
  row.own_kernel = IsOwnKernel(row.reduction);
  const evidence::Confidence confidence = serving::ConfidenceIn(replica, question.job.tokens);
  row.basis = confidence.basis;
  row.spread = confidence.Of("tpot_s");
  row.unmeasured = confidence.unmeasured;
  return row;
}

std::string WhyNoRow(const serving::ServingSetup& setup, int tp) {
  if (tp > setup.system.MostGpus()) return fmt::format("the system has only {} GPUs", setup.system.MostGpus());
  return std::string(serving::WhyNotTp(setup.model, tp));
}

std::vector<ScaleRow> RowsOf(const ScaleQuestion& question) {
  std::vector<ScaleRow> rows;
  for (const int tp : question.sizes) rows.push_back(RowAt(question, tp));
  if (!rows.empty()) return rows;

  const serving::ServingSetup& setup = question.setup;
  const int domain = std::max(setup.system.ScaleUpGpus(), setup.system.gpus_per_node);
  for (int tp = 1, fitting = 0; WhyNoRow(setup, tp).empty() && (tp / 2 <= domain || fitting < 2); tp *= 2) {
    if (rows.emplace_back(RowAt(question, tp)).memory.fits()) ++fitting;
  }
  for (const auto& [tp, reduction] : question.measured) {
    const auto place = std::ranges::lower_bound(rows, tp, {}, &ScaleRow::tp);
    if ((place == rows.end() || place->tp != tp) && WhyNoRow(setup, tp).empty())
      rows.insert(place, RowAt(question, tp));
  }
  return rows;
}

}  // namespace

ScalePoint PriceRow(const ScaleQuestion& question, const serving::ServingSplit& split) {
  return PriceReplica(question, Replica(question.setup, split));
}

Sweep SweepTp(const ScaleQuestion& question) {
  Sweep sweep{.rows = RowsOf(question)};
  std::vector<ScaleRow>& rows = sweep.rows;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    ScaleRow& row = rows[index];
    if (row.runs() && (!sweep.best || row.step() < rows[*sweep.best].step())) sweep.best = index;
    if (index == 0) continue;
    const ScaleRow& before = rows[index - 1];
    row.saves = before.step() - row.step();
    row.speedup = before.step() / row.step();
    row.break_even = serving::BreakEven(before, row, question.setup, row.split, question.job);
  }
  for (ScaleRow& row : rows) {
    if (!sweep.best || !row.runs()) continue;
    const ScaleRow& best = rows[*sweep.best];
    row.tie = &row != &best && Tied(row.step().value(), best.step().value(), best.spread);
  }
  sweep.doubling_limit = WhyNoRow(question.setup, 2 * rows.back().tp);
  return sweep;
}

}  // namespace podplan::plan
