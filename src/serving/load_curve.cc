#include "serving/load_curve.h"

#include <algorithm>
#include <utility>

namespace podplan::serving {

LoadCurve::LoadCurve(Replica replica, const Workload& workload)
    : replica_(std::move(replica)),
      workload_(workload),
      most_running_(static_cast<int>(MostRunning(replica_, workload))),
      slots_(most_running_) {
  if (const int room = KvRoom(replica_, workload); room > 0) slots_ = std::min(slots_, room);
  if (prefills()) prompts_ = ServePrefillOnly(replica_, workload);
}

const ServingRates& LoadCurve::Whole(int running, Loop loop) const {
  auto& known = rates_[prefills() ? static_cast<std::size_t>(loop) : 0];
  const auto found = known.find(running);
  return found != known.end() ? found->second : known[running] = SteadyState(replica_, workload_, running, loop);
}

ServingRates LoadCurve::At(double running, Loop loop) const {
  const int below = std::max(1, static_cast<int>(running));
  ServingRates rates = Whole(below, loop);
  rates.running = running;
  const double share = running - below;
  if (share <= 0) return rates;

  const ServingRates& above = Whole(below + 1, loop);
  for (const auto time : {&ServingRates::tpot, &ServingRates::interruption, &ServingRates::pipeline_wait,
                          &ServingRates::prefill, &ServingRates::prompt_pass, &ServingRates::stay}) {
    rates.*time += (above.*time - rates.*time) * share;
  }
  rates.pipeline_utilisation += (above.pipeline_utilisation - rates.pipeline_utilisation) * share;
  StepTime decode;
  decode.Add(rates.decode, 1 - share);
  decode.Add(above.decode, share);
  rates.decode = decode;
  return rates;
}

Seconds LoadCurve::Stay(double running, Loop loop) const {
  const int below = std::max(1, static_cast<int>(running));
  const Seconds stay = Whole(below, loop).stay;
  return running <= below ? stay : stay + (Whole(below + 1, loop).stay - stay) * (running - below);
}

}  // namespace podplan::serving
