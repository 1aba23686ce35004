// A serving or a training job, as what hardware is judged by.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "plan/best_plan.h"
#include "plan/fabric/cases.h"
#include "plan/serving/answer.h"
#include "plan/training/best_plan.h"

namespace podplan::plan {

using ModelJob = std::variant<ServingQuestion, TrainingQuestion>;

inline bool IsServing(const ModelJob& job) { return std::holds_alternative<ServingQuestion>(job); }
const model::Model& ModelOf(const ModelJob& job);

// "serving Qwen3-32B".
std::string Describe(const ModelJob& job);

// A job's best plan, with only the figures of its kind of job. The score is tokens a second, net of any failures.
struct JobFigures : PlanSummary {
  std::optional<Seconds> tpot, ttft, step;
  std::optional<double> mfu;
  std::optional<WholeRun> run;  // Of training with a number of tokens.
  std::string failed_switch;

  std::optional<training::Goodput> goodput() const { return run ? run->goodput : std::nullopt; }
};

// One job's fastest plan on at most `gpus`.
using Planner = std::function<JobFigures(const hardware::System& system, int gpus)>;

// What a job that holds `gpus` gets on the worst site of a case. It loses its share of the GPUs that are stranded
// there. Training runs on the largest piece that is left, at the pace of its slowest node. Serving with no set load has
// independent replicas: only those on slowed nodes lose speed, and it also runs on every other piece and on each
// stranded scale-up domain by itself.
JobFigures FiguresIn(const FabricCase& fabric_case, const ModelJob& job, int gpus, const Planner& planner);

}  // namespace podplan::plan
