#include "plan/serving/contest.h"

#include <algorithm>

namespace podplan::plan {
namespace {

struct Standing {
  double score = 0;
  Seconds latency;
  int gpus = 0;
};

bool Beats(const Standing& a, const Standing& b) {
  if (!Reaches(a.score, b.score) || !Reaches(b.score, a.score)) return a.score > b.score;
  if (!Reaches(a.latency.value(), b.latency.value()) || !Reaches(b.latency.value(), a.latency.value())) {
    return a.latency < b.latency;
  }
  return a.gpus < b.gpus;
}

}  // namespace

bool BetterPlan(const ServingPlan& a, const ServingPlan& b) {
  return Beats({a.score, a.latency, a.gpus()}, {b.score, b.latency, b.gpus()});
}

double Contest::Score(double requests_per_s, double gpus, Seconds latency) const {
  if (aim_.goal == Goal::kLatency) return 1 / latency.value();
  if (aim_.goal == Goal::kGpus) return 1 / gpus;
  return requests_per_s / (aim_.goal == Goal::kCost ? gpus : job().gpus);
}

bool Contest::CouldWin(double requests_per_s, double gpus, Seconds latency) const {
  return Reaches(job().gpus, gpus) && Reaches(Score(requests_per_s, gpus, latency), bar_);
}

bool Contest::CouldWinAtRateOfGpu(double requests_per_s) const {
  if (aim_.goal == Goal::kGpus && aim_.concurrency) return true;  // It does not count requests.
  const double total = aim_.requests_per_s.value_or(job().gpus * requests_per_s);
  return CouldWin(total, total / requests_per_s);
}

Contest::Outcome Contest::Enter(const Layout& layout) {
  const serving::Deployment deployment = pricer_.Deploy(layout);
  if (!aim_.has_load() && bar_ > 0) {
    // Most layouts cannot carry the rate that the bar asks for, and that takes no search for their highest.
    const double needed = bar_ / Score(1, pricer_.Gpus(layout), {}) * (1 - 1e-3);
    const serving::Service service = serving::ServeRate(deployment, needed);
    if (MissOf(deployment, service, aim_) != Miss::kNone) {
      ++entered_;
      return {Miss::kPrompts, service};
    }
  }
  const std::optional<serving::Service> service = Under(deployment, aim_);
  const Miss miss = service ? MissOf(deployment, *service, aim_) : Miss::kPrompts;
  if (!service || miss != Miss::kNone) {
    ++entered_;
    return {miss, service.value_or(serving::Service())};
  }
  Enter(layout, *service);
  return {miss, *service, Score(service->requests_per_s, pricer_.Gpus(layout), service->latency)};
}

void Contest::Enter(const Layout& layout, const serving::Service& service) {
  ++entered_;
  const int gpus = pricer_.Gpus(layout);
  const double score = Score(service.requests_per_s, gpus, service.latency);
  if (!Reaches(score, bar_)) return;
  if (best_ && !Beats({score, service.latency, gpus}, {best_->score, best_->service.latency, best_->gpus})) return;
  best_ = {layout, service, gpus, score};
  bar_ = std::max(bar_, score);
}

std::optional<ServingPlan> Contest::Winner() const {
  if (!best_) return std::nullopt;
  ServingPlan plan = pricer_.Describe(best_->layout, best_->service);
  plan.score = best_->score;
  return plan;
}

}  // namespace podplan::plan
