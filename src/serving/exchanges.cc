#include "serving/exchanges.h"

#include "serving/dispatch.h"
#include "serving/engines/traits.h"

namespace podplan::serving {
namespace {

using collective::Op;

collective::Cost Scaled(collective::Cost cost, double factor) {
  cost.startup *= factor;
  cost.transfer *= factor;
  return cost;
}

}  // namespace

const collective::Communicator& Communicators::Of(collective::Group group) {
  const collective::Library library = TraitsOf(setup_.engine).library;
  return made_.try_emplace({group.ranks, group.stride}, setup_.system, group, library, setup_.collective_constants)
      .first->second;
}

Exchanges::Team::Team(Communicators& communicators, collective::Group ranks)
    : group(ranks), on_network(ranks.ranks * ranks.stride > communicators.setup().system.ScaleUpGpus()) {
  if (group.ranks > 1) communicator = communicators.Of(group);
}

Exchanges::Exchanges(Communicators& communicators, const ServingSplit& split, const Kernels& kernels)
    : setup_(communicators.setup()),
      split_(split),
      kernels_(kernels),
      tp_(communicators, {split.tp}),
      gather_(communicators, {split.attention_dp > 1 && !kernels.dispatches() ? split.stage_gpus() : 1}),
      cp_(communicators, {split.cp}),
      pp_(communicators, {split.pp, split.stage_gpus()}) {}

void Exchanges::Send(StepPart part, const Team& team, Op op, Bytes size, int count, const Visit& visit) const {
  if (!team.communicator || count == 0 || size <= Bytes()) return;
  const ServingConstants& constants = setup_.constants;
  const double factor = constants.collective_cost * (team.on_network ? constants.network_cost : 1);
  visit({part, op, team.group, size, count, Scaled(team.communicator->Price(op, size), factor)});
}

void Exchanges::InLayers(const Operators& operators, const Batch& batch, const Visit& visit) const {
  for (const auto& [scan, count] : operators.scans) {
    if (cp_.communicator && !scan.indexer) AmongContextShards(scan, count, batch, visit);
  }
  int reductions = operators.reductions;
  for (const auto& [routed, count] : operators.experts) {
    if (split_.attention_dp > 1 || kernels_.dispatches()) {
      WithExperts(routed, count, batch, visit);  // Combining the experts' outputs also sums them.
    } else {
      reductions += count;
    }
  }
  const Bytes hidden_state = kSixteenBits * setup_.model.hidden * batch.tokens();
  Send(StepPart::kTpReduction, tp_, Op::kAllReduce, hidden_state, reductions, visit);
}

void Exchanges::BetweenStages(const Batch& batch, const Visit& visit) const {
  const Bytes streams = kSixteenBits * setup_.model.hidden * setup_.model.streams * batch.tokens();
  Send(StepPart::kPpTransfer, pp_, Op::kSendRecv, streams, split_.pp - 1, visit);
}

void Exchanges::WithExperts(const Operators::Experts& routed, int count, const Batch& batch, const Visit& visit) const {
  constexpr StepPart kPart = StepPart::kExpertExchange;
  const int width = routed.routing.token_width;
  const ExpertKernel kernel = batch.prompt_tokens > 0 ? kernels_.prefill : kernels_.decode;
  if (kernel == ExpertKernel::kGather) {
    const Bytes all = kSixteenBits * width * split_.attention_dp * batch.mean_tokens();
    Send(kPart, gather_, Op::kAllGather, all, count, visit);
    Send(kPart, gather_, Op::kReduceScatter, all, count, visit);
    return;
  }
  // Tokens go out as the experts will multiply them, and their results come back at 16 bits.
  const bool quantised = MultipliesIn(setup_.system.gpu(), routed.format);
  const Bytes outward = quantised ? model::BytesPerValue(routed.format.number) : kSixteenBits;
  const double factor = setup_.constants.collective_cost * setup_.constants.dispatch_cost;
  for (const Bytes value : {outward, kSixteenBits}) {
    const Dispatch dispatch{kernel, split_.ep, routed.routing.per_token, value * width * batch.tokens() / split_.tp};
    const collective::Cost cost = DispatchCost(setup_.system, setup_.constants, dispatch);
    visit({kPart, Op::kAllToAll, {split_.ep}, cost.sent, count, Scaled(cost, factor)});
  }
}

// Each rank scores the whole CP group's queries against its share of the tokens. The ranks then share their softmax
// normalisers and sum the outputs.
void Exchanges::AmongContextShards(const model::Scan& scan, int count, const Batch& batch, const Visit& visit) const {
  constexpr StepPart kPart = StepPart::kCpExchange;
  const double queries = batch.decode_tokens() * scan.heads / split_.tp * split_.cp;
  Send(kPart, cp_, Op::kAllGather, kSixteenBits * queries * scan.key_width, count, visit);
  Send(kPart, cp_, Op::kAllGather, Bytes(4) * queries * split_.cp, count, visit);
  Send(kPart, cp_, Op::kReduceScatter, kSixteenBits * queries * scan.value_width, count, visit);
}

}  // namespace podplan::serving
