#include "plan/fabric/model_job.h"

#include <algorithm>
#include <cmath>

namespace podplan::plan {
namespace {

JobFigures FiguresOn(const Site& site, const FabricCase& fabric_case, const ModelJob& job, int gpus,
                     const Planner& planner) {
  const hardware::System& system = site.system;
  const int node = system.gpus_per_node;
  const int domain = std::min(gpus, system.ScaleUpGpus());
  const int lost = node * static_cast<int>(std::ceil(site.stranded * gpus / node - 1e-6));
  const int piece = std::clamp(gpus - lost, domain, std::max(domain, system.MostGpus()));
  JobFigures figures = planner(system, piece);
  figures.failed_switch = site.failed;
  const auto* serving = std::get_if<ServingQuestion>(&job);
  if (serving == nullptr || serving->aim.has_load() || !figures.works()) return figures;

  double on_piece = figures.score;
  if (fabric_case.sound && site.slowed < 1) {
    on_piece = site.slowed * on_piece + (1 - site.slowed) * planner(*fabric_case.sound, piece).score;
  }
  const int pieces = std::max(1, (gpus - lost) / piece);
  const int lone_domains = (gpus - pieces * piece) / domain;
  const double tokens_per_s = pieces * on_piece + (lone_domains > 0 ? lone_domains * planner(system, domain).score : 0);
  figures.score = figures.tokens_per_s = tokens_per_s;
  return figures;
}

}  // namespace

const model::Model& ModelOf(const ModelJob& job) {
  return IsServing(job) ? std::get<ServingQuestion>(job).job.model : std::get<TrainingQuestion>(job).model;
}

std::string Describe(const ModelJob& job) { return (IsServing(job) ? "serving " : "training ") + ModelOf(job).name; }

JobFigures FiguresIn(const FabricCase& fabric_case, const ModelJob& job, int gpus, const Planner& planner) {
  std::optional<JobFigures> worst;
  for (const Site& site : fabric_case.sites) {
    JobFigures figures = FiguresOn(site, fabric_case, job, gpus, planner);
    if (!worst || figures.score < worst->score) worst = std::move(figures);
  }
  return worst.value();
}

}  // namespace podplan::plan
