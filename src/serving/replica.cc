#include "serving/replica.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "model/expert_load.h"
#include "serving/engines/traits.h"
#include "serving/stages.h"

namespace podplan::serving {
namespace {

using collective::Op;

constexpr double kMostSequences = 1e9;

// The ranks that one kind of parallelism joins. One rank needs no communicator.
struct Team {
  Team(Communicators& communicators, collective::Group ranks) : group(ranks) {
    if (group.ranks > 1) communicator = communicators.Of(group);
  }

  collective::Group group;
  std::optional<collective::Communicator> communicator;
};

// The whole scale-up domains between which a stage dispatches tokens; 1 if it does not.
int DomainsRelayed(const ServingSetup& setup, const ServingSplit& split) {
  const int domain = setup.system.ScaleUpGpus();
  return KernelsOf(setup, split).dispatches() && split.stage_gpus() % domain == 0 ? split.stage_gpus() / domain : 1;
}

}  // namespace

const collective::Communicator& Communicators::Of(collective::Group group) {
  const collective::Library library = TraitsOf(setup_.engine).library;
  return made_.try_emplace({group.ranks, group.stride}, setup_.system, group, library, setup_.collective_constants)
      .first->second;
}

struct Replica::State {
  State(Communicators& communicators, ServingSplit sizes)
      : setup(communicators.setup()),
        split(sizes),
        dispatches(KernelsOf(setup, sizes).dispatches()),
        tp(communicators, {sizes.tp}),
        experts(communicators, {sizes.attention_dp > 1 ? sizes.stage_gpus() : 1}),
        domains(communicators, {DomainsRelayed(setup, sizes), setup.system.ScaleUpGpus()}),
        relays(communicators, {domains.communicator ? setup.system.ScaleUpGpus() : 1}),
        cp(communicators, {sizes.cp}),
        pp(communicators, {sizes.pp, sizes.stage_gpus()}),
        operators(OperatorsOf(setup.model.kinds, setup.system.gpu(), sizes.tp)),
        stages(MakeStages(setup, sizes)),
        workspace(Workspace(setup, sizes)) {}

  template <typename Visit>
  void ForEachExchange(const Batch& batch, Visit visit) const {
    const auto send = [&](StepPart part, const Team& team, Op op, Bytes size, int count) {
      if (team.communicator && count > 0 && size > Bytes()) {
        visit(Exchange{part, op, team.group, size, count, team.communicator->Price(op, size)});
      }
    };
    const Bytes hidden_state = kSixteenBits * setup.model.hidden * batch.tokens();
    for (const auto& [scan, count] : operators.scans) {
      if (cp.communicator && !scan.indexer) ExchangeContext(scan, count, batch, send);
    }
    int reductions = operators.reductions;
    for (const auto& [routed, count] : operators.experts) {
      if (experts.communicator) {
        ExchangeWithExperts(routed, count, batch, send);  // Combining the experts' outputs also sums them.
      } else {
        reductions += count;
      }
    }
    send(StepPart::kTpReduction, tp, Op::kAllReduce, hidden_state, reductions);
    send(StepPart::kPpTransfer, pp, Op::kSendRecv, hidden_state * setup.model.streams, split.pp - 1);
  }

  // A prefill pool sends a token over the network once for each domain, whose scale-up links relay it. Passes with
  // decodes use the low-latency kernels, which send it straight to each GPU.
  template <typename Send>
  void ExchangeWithExperts(const Operators::Experts& routed, int count, const Batch& batch, const Send& send) const {
    const int width = routed.routing.token_width;
    constexpr StepPart kPart = StepPart::kExpertExchange;
    if (!dispatches) {
      const double tokens = split.attention_dp * (batch.decodes + batch.prompt_tokens * batch.prompt_groups);
      send(kPart, experts, Op::kAllGather, kSixteenBits * width * tokens, count);
      send(kPart, experts, Op::kReduceScatter, kSixteenBits * width * tokens, count);
      return;
    }
    const bool quantised = MultipliesIn(setup.system.gpu(), routed.format);
    const auto there_and_back = [&](const Team& team, int destinations) {
      const double values = batch.tokens() / split.tp * RanksPerToken(routed.routing, destinations) * width;
      send(kPart, team, Op::kAllToAll, (quantised ? Bytes(1) : kSixteenBits) * values, count);
      send(kPart, team, Op::kAllToAll, kSixteenBits * values, count);
    };
    if (!domains.communicator || batch.decodes > 0) return there_and_back(experts, split.ep);
    there_and_back(domains, domains.group.ranks);
    there_and_back(relays, split.ep);
  }

  // Each rank scores the whole CP group's queries against its share of the tokens. The ranks then share their softmax
  // normalisers and sum the outputs.
  template <typename Send>
  void ExchangeContext(const model::Scan& scan, int count, const Batch& batch, const Send& send) const {
    constexpr StepPart kPart = StepPart::kCpExchange;
    const double queries = batch.decodes * scan.heads / split.tp * split.cp;
    send(kPart, cp, Op::kAllGather, kSixteenBits * queries * scan.key_width, count);
    send(kPart, cp, Op::kAllGather, Bytes(4) * queries * split.cp, count);
    send(kPart, cp, Op::kReduceScatter, kSixteenBits * queries * scan.value_width, count);
  }

  const ServingSetup& setup;
  ServingSplit split;
  bool dispatches;
  Team tp, experts, domains, relays, cp, pp;
  Operators operators;
  std::vector<Stage> stages;
  Bytes workspace;
};

Replica::Replica(const ServingSetup& setup, ServingSplit split) {
  Communicators communicators(setup);
  *this = Replica(communicators, split);
}

Replica::Replica(Communicators& communicators, ServingSplit split) {
  communicators.setup().system.LevelSpanning(split.gpus());
  state_ = std::make_shared<const State>(communicators, split);
}

const ServingSetup& Replica::setup() const { return state_->setup; }

const ServingSplit& Replica::split() const { return state_->split; }

const Operators& Replica::operators() const { return state_->operators; }

StepTime Replica::Step(const Batch& batch) const {
  StepTime time;
  state_->ForEachExchange(batch, [&](const Exchange& one) { time[one.part] += one.cost.time() * one.count; });
  time.Add(LocalTime(setup(), split(), operators(), batch, time.communication()), 1);
  return time;
}

std::vector<Exchange> Replica::Exchanges(const Batch& batch) const {
  std::vector<Exchange> exchanges;
  state_->ForEachExchange(batch, [&](const Exchange& one) { exchanges.push_back(one); });
  return exchanges;
}

Bytes Replica::KvRead(const Batch& batch) const { return DecodeRead(setup(), split(), operators(), batch); }

double Replica::slowest_stage_share() const {
  double most = 0;
  double total = 0;
  for (const Stage& stage : state_->stages) {
    most = std::max(most, stage.work);
    total += stage.work;
  }
  return most / total;
}

ServingMemory Replica::Memory(double sequences, double tokens) const {
  const double in_fullest_group = std::ceil(sequences / split().attention_dp);
  ServingMemory fullest;
  for (const Stage& stage : state_->stages) {
    const ServingMemory memory{.capacity = setup().system.gpu().memory,
                               .weights = stage.weights,
                               .workspace = state_->workspace,
                               .kv = in_fullest_group * stage.cache.Of(tokens, split().cp)};
    if (memory.total() > fullest.total()) fullest = memory;
  }
  return fullest;
}

int Replica::MostSequences(double tokens) const {
  double in_group = kMostSequences / split().attention_dp;
  for (const Stage& stage : state_->stages) {
    const Bytes room = setup().system.gpu().memory - stage.weights - state_->workspace;
    if (room <= Bytes()) return 0;
    in_group = std::min(in_group, room / stage.cache.Of(tokens, split().cp));
  }
  return static_cast<int>(in_group) * split().attention_dp;
}

}  // namespace podplan::serving
