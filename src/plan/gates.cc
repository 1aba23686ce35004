#include "plan/gates.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "pool/path.h"

namespace podplan::plan {
namespace {

// The share of a step that a taper or a loan may cost, and the least that a pipeline should be busy.
constexpr double kAcceptableLoss = 0.05;
constexpr double kAcceptableUtilisation = 0.8;

Outcome PassIf(bool holds) { return holds ? Outcome::kPass : Outcome::kFail; }

struct Loan {
  std::string_view lender;
  Seconds read;
};

std::optional<Loan> NearestLoan(const Shortfall& shortfall, const hardware::System& system,
                                const evidence::Constants* constants) {
  if (shortfall.bytes <= shortfall.idle_on_peers) {
    const hardware::Level& level = system.levels[system.LevelSpanning(shortfall.gpus)];
    return Loan{"peer", pool::ReadTime(shortfall.bytes, pool::PeerPath(level, constants))};
  }
  if (system.host && shortfall.bytes <= system.host->memory / system.gpus_per_node) {
    return Loan{"host", pool::ReadTime(shortfall.bytes, pool::HostPath(*system.host, constants))};
  }
  return std::nullopt;
}

}  // namespace

Gate CapacityGate(Bytes needed, Bytes available) {
  const bool fits = needed <= available;
  return {GateName::kCapacity, PassIf(fits),
          fmt::format("needs {} of {} a GPU{}", Format(needed), Format(available),
                      fits ? "" : "; spread the weights by TP, PP or EP"),
          Value::Object({{"needed_bytes", needed}, {"available_bytes", available}})};
}

Gate KvHeadsGate(int tp, int kv_heads, int context_shards) {
  const double copies = std::max(1.0, static_cast<double>(tp) / kv_heads / context_shards);
  std::string finding = fmt::format("TP{} over {}", tp, Counted(kv_heads, "KV head"));
  if (context_shards > 1) finding += fmt::format(", each split {} ways by token", context_shards);
  if (copies > 1) finding += fmt::format(": {} copies of each, where replicas would make none", FormatNumber(copies));
  return {GateName::kKvHeads, PassIf(copies == 1), finding,
          Value::Object({{"tp", tp}, {"kv_heads", kv_heads}, {"copies", copies}})};
}

Gate CrossNodeGate(int gpus, int domain_gpus, std::optional<Crossing> crossing) {
  Gate gate{GateName::kCrossNode, Outcome::kUnneeded,
            fmt::format("a copy of the model takes {}, inside a scale-up domain of {}", Counted(gpus, "GPU"),
                        FormatNumber(domain_gpus)),
            Value::Object({{"gpus", gpus}, {"domain_gpus", domain_gpus}, {"local_saved_s", {}}, {"sync_added_s", {}}})};
  if (gpus <= domain_gpus) return gate;
  const std::string span = fmt::format("{} GPUs span domains of {}", FormatNumber(gpus), FormatNumber(domain_gpus));
  if (!crossing) {
    gate.outcome = Outcome::kPass;
    gate.finding = span + ", since no split inside one fits";
    return gate;
  }
  const auto [saved, added] = *crossing;
  gate.outcome = PassIf(saved > added);
  gate.finding =
      fmt::format("{}: a step has {} {} local work and {} {} synchronisation{}", span, Format(std::max(saved, -saved)),
                  saved < Seconds() ? "more" : "less", Format(std::max(added, -added)),
                  added < Seconds() ? "less" : "more", saved > added ? "" : "; it is quicker inside one");
  gate.figures.Set("local_saved_s", saved);
  gate.figures.Set("sync_added_s", added);
  return gate;
}

Gate OversubscriptionGate(double oversubscription, Seconds step, Seconds untapered_step) {
  const Seconds lost = std::max(Seconds(), step - untapered_step);
  Gate gate{GateName::kOversubscription, Outcome::kUnneeded, "its traffic crosses no tapered uplink",
            Value::Object({{"oversubscription", oversubscription}, {"lost_s", lost}})};
  if (oversubscription <= 1) return gate;
  gate.outcome = PassIf(lost / step <= kAcceptableLoss);
  gate.finding = fmt::format("uplinks at {}:1 cost {} a step ({}){}", FormatNumber(oversubscription), Format(lost),
                             FormatPercent(lost / step),
                             gate.outcome == Outcome::kPass ? "" : "; place the job differently or buy uplinks");
  return gate;
}

Gate PipelineGate(int stages, int micro_batches, double utilisation) {
  Gate gate{GateName::kPipeline, Outcome::kUnneeded, "one stage, so no bubble",
            Value::Object({{"stages", stages}, {"micro_batches", micro_batches}, {"utilisation", utilisation}})};
  if (stages == 1) return gate;
  gate.outcome = PassIf(utilisation >= kAcceptableUtilisation);
  gate.finding = fmt::format("{} stages with {} are {} busy{}", stages,
                             Counted(micro_batches, "micro-batch", "micro-batches"), FormatPercent(utilisation),
                             gate.outcome == Outcome::kPass ? "" : "; use fewer stages or more micro-batches");
  return gate;
}

Gate PoolGate(const Shortfall& shortfall, const hardware::System& system, const evidence::Constants* constants) {
  const Bytes lacking = std::max(Bytes(), shortfall.bytes);
  Gate gate{GateName::kPool, Outcome::kUnneeded, "no GPU is short of memory",
            Value::Object({{"shortfall_bytes", lacking}, {"lender", {}}, {"read_s", {}}})};
  if (lacking == Bytes()) return gate;
  const std::optional<Loan> loan = NearestLoan(shortfall, system, constants);
  gate.outcome = PassIf(loan && loan->read / shortfall.step <= kAcceptableLoss);
  if (!loan) {
    gate.finding = fmt::format("{} short a GPU, and nothing has that much idle; add memory", Format(lacking));
    return gate;
  }
  gate.finding = fmt::format("{} short a GPU; reading it from {} memory adds {} to a step of {}{}", Format(lacking),
                             loan->lender, Format(loan->read), Format(shortfall.step),
                             gate.outcome == Outcome::kPass ? "" : ", so add memory instead");
  gate.figures.Set("lender", loan->lender);
  gate.figures.Set("read_s", loan->read);
  return gate;
}

}  // namespace podplan::plan
