#include "serving/replica.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "serving/engines/traits.h"
#include "serving/stages.h"

namespace podplan::serving {
namespace {

// For one attention-DP group. Engines are seldom run, and were not measured, with more.
constexpr int kMostRunning = 2048;

constexpr double kMostSequences = 1e9;

// Buffers for decode passes are sized in powers of two from this many tokens a GPU.
constexpr int kLeastDecodeTokens = 128;

bool CanOverlap(const ServingSetup& setup, const ServingSplit& split, const Kernels& kernels) {
  // Inside a domain the exchange is made by the GPU's own cores, which cannot compute meanwhile.
  return !setup.constants.ideal && kernels.dispatches() && split.stage_gpus() > setup.system.ScaleUpGpus() &&
         TraitsOf(setup.engine).overlaps({setup, split});
}

}  // namespace

struct Replica::State {
  State(Communicators& communicators, ServingSplit sizes, Role its_role)
      : setup(communicators.setup()),
        split(sizes),
        role(its_role),
        kernels(KernelsOf(setup, split, role)),
        exchanges(communicators, split, kernels),
        operators(OperatorsOf(setup.model.kinds, setup.system.gpu(), split.tp)),
        stages(MakeStages(setup, split)),
        chunk_tokens(ChunkTokens(setup, split, kernels)),
        activations_of_token(ActivationsOfToken(setup, split, kernels)),
        queries(1 + setup.settings.speculation.draft_tokens),
        can_overlap(CanOverlap(setup, split, kernels)) {
    operators.head = {StepPart::kHead, setup.model.head_format, setup.model.Head().params() / split.tp};
    if (split.ep > 1) operators.redundant_experts = Candidate{setup, split}.redundant_experts();
    operators.deep_gemm =
        kernels.decode == ExpertKernel::kDeepEpLowLatency || kernels.decode == ExpertKernel::kDeepEpHighThroughput;
    if (Draft drafter = DraftOf(setup); !drafter.layers.empty()) {
      drafter.layers.resize(1);  // Each layer drafts one token, or one layer drafts them all.
      drafter.layers.front().count = 1;
      draft = OperatorsOf(drafter.layers, setup.system.gpu(), split.tp);
      draft->head = {StepPart::kHead, operators.head.format, drafter.head_params / split.tp};
    }
    double work = 0;
    for (const Stage& stage : stages) {
      work += stage.work;
      heaviest = std::max(heaviest, stage.weights);
    }
    slowest_stage_share = std::ranges::max_element(stages, {}, &Stage::work)->work / work;
  }

  // The layers of `ops` and their head, on the GPUs.
  StepTime Layers(const Operators& ops, const Batch& batch) const {
    StepTime time = GpuTime(setup, split, ops, batch);
    if (split.stage_gpus() > 1) {
      exchanges.InLayers(ops, batch, [&](const Exchange& one) { time[one.part] += one.cost.time() * one.count; });
    }
    // The shared experts need no exchange, so they run while the tokens travel.
    if (can_overlap && ops.shared_params > 0) {
      const Seconds shared = time[StepPart::kFfn] * (ops.shared_params / ops.ffn_params);
      time[StepPart::kExpertExchange] -=
          std::min(shared, time[StepPart::kExpertExchange]) * setup.constants.overlap_efficiency;
    }
    return time;
  }

  // Empty where that is no quicker than `plain`.
  std::optional<StepTime> Overlapped(Batch batch, const StepTime& plain) const {
    // Two micro-batches start every kernel twice, so they cannot pay for hiding a shorter exchange.
    if (!can_overlap || plain[StepPart::kExpertExchange] < plain[StepPart::kKernelStart]) return std::nullopt;
    batch.decodes /= 2;
    batch.prompt_tokens /= 2;
    if (batch.decodes + batch.prompt_tokens < 1) return std::nullopt;
    StepTime time;
    time.Add(Layers(operators, batch), 2);
    time[StepPart::kHead] = plain[StepPart::kHead];  // The halves meet again before it.
    Seconds& exchange = time[StepPart::kExpertExchange];
    exchange -= std::min(exchange, time.local()) * setup.constants.overlap_efficiency;
    return time.total() < plain.total() ? std::optional(time) : std::nullopt;
  }

  // The first draft takes the tokens that were just verified and the prompts. Each later one takes a token a sequence.
  Seconds Drafting(const Operators& ops, const Batch& batch) const {
    const auto pass = [&](const Batch& drafted) { return Layers(ops, drafted).total() + setup.constants.draft_step; };
    const int later = batch.decodes > 0 ? queries - 2 : 0;
    return pass(batch) + (later > 0 ? later * pass({.decodes = batch.decodes, .context = batch.context}) : Seconds());
  }

  // With the KV in use left out.
  template <typename Visit>
  void ForEachStage(PassLimits limits, Visit visit) const {
    const WorkingMemory working = WorkingMemoryOf(setup, split, kernels, role, limits, activations_of_token);
    const double share = MemoryShare(setup, split, heaviest, working, limits.any);
    for (const Stage& stage : stages) visit(stage, DivideMemory(setup, stage.weights, working, share));
  }

  const ServingSetup& setup;
  ServingSplit split;
  Role role;
  Kernels kernels;
  serving::Exchanges exchanges;
  Operators operators;
  std::optional<Operators> draft;
  std::vector<Stage> stages;
  double chunk_tokens;
  Bytes activations_of_token;
  int queries;  // Tokens of each decoding sequence in a pass.
  bool can_overlap;
  Bytes heaviest;  // The weights of a stage.
  double slowest_stage_share = 1;
};

Replica::Replica(const ServingSetup& setup, ServingSplit split, Role role) {
  Communicators communicators(setup);
  *this = Replica(communicators, split, role);
}

Replica::Replica(Communicators& communicators, ServingSplit split, Role role) {
  communicators.setup().system.LevelSpanning(split.gpus());
  state_ = std::make_shared<const State>(communicators, split, role);
}

const ServingSetup& Replica::setup() const { return state_->setup; }
const ServingSplit& Replica::split() const { return state_->split; }
Role Replica::role() const { return state_->role; }
const Operators& Replica::operators() const { return state_->operators; }
const Kernels& Replica::kernels() const { return state_->kernels; }
double Replica::chunk_tokens() const { return state_->chunk_tokens; }
double Replica::tokens_per_pass() const { return setup().tokens_per_pass(); }
double Replica::slowest_stage_share() const { return state_->slowest_stage_share; }

int Replica::most_running() const {
  double tokens = kernels().most_decode_tokens;
  if (role() == Role::kBoth && setup().constants.mixes_prefill) tokens = std::min(tokens, chunk_tokens());
  const double each = std::min<double>(setup().settings.max_seqs.value_or(kMostRunning), tokens / state_->queries);
  return std::max(1, static_cast<int>(each)) * split().attention_dp;
}

PassLimits Replica::Limits(int admitted) const {
  const double tokens = std::ceil(1.0 * admitted / split().attention_dp) * state_->queries;
  const auto on_gpu = static_cast<std::uint64_t>(std::max<double>(kLeastDecodeTokens, std::ceil(tokens / split().tp)));
  const double decode = std::min(static_cast<double>(std::bit_ceil(on_gpu)) * split().tp, kernels().most_decode_tokens);
  return {decode, role() == Role::kDecode ? decode : chunk_tokens()};
}

StepTime Replica::Step(Batch batch) const {
  const State& state = *state_;
  batch.queries = state.queries;
  StepTime time = state.Layers(state.operators, batch);
  const std::optional<StepTime> overlapped = state.Overlapped(batch, time);
  if (overlapped) time = *overlapped;
  if (split().pp > 1) {
    state.exchanges.BetweenStages(batch, [&](const Exchange& one) { time[one.part] += one.cost.time() * one.count; });
  }
  if (state.draft) time[StepPart::kDraft] = state.Drafting(*state.draft, batch);
  AddHostTime(setup(), split(), state.operators, batch, time);
  return time;
}

bool Replica::Overlaps(Batch batch) const {
  batch.queries = state_->queries;
  return state_->Overlapped(batch, state_->Layers(operators(), batch)).has_value();
}

std::vector<Exchange> Replica::Exchanges(Batch batch) const {
  batch.queries = state_->queries;
  std::vector<Exchange> exchanges;
  const auto add = [&](const Exchange& one) { exchanges.push_back(one); };
  state_->exchanges.InLayers(operators(), batch, add);
  state_->exchanges.BetweenStages(batch, add);
  return exchanges;
}

Bytes Replica::KvRead(const Batch& batch) const { return DecodeRead(setup(), split(), operators(), batch); }

Bytes Replica::KvOfSequence(double tokens) const {
  return model::KvBytesPerSequence(setup().model, setup().model.kv, tokens, split().tp) * split().tp / split().cp;
}

ServingMemory Replica::Memory(double sequences, double tokens, int admitted) const {
  const double in_fullest_group = std::ceil(sequences / split().attention_dp - 1e-9);
  const int launched = static_cast<int>(std::clamp<double>(sequences, admitted, std::max(admitted, most_running())));
  std::optional<ServingMemory> fullest;
  state_->ForEachStage(Limits(launched), [&](const Stage& stage, ServingMemory memory) {
    memory.kv = in_fullest_group * stage.cache.Of(tokens, split().cp);
    if (!fullest || memory.total() > fullest->total()) fullest = memory;
  });
  return fullest.value_or(ServingMemory());
}

// More sequences need larger buffers, which leave less room. So each size of buffer is tried until one is enough.
int Replica::MostSequences(double tokens) const {
  const int groups = split().attention_dp;
  double most = 0;  // In a group, as are the counts below.
  while (true) {
    const PassLimits limits = Limits(static_cast<int>(std::min<double>((most + 1) * groups, most_running())));
    double room = kMostSequences / groups;
    state_->ForEachStage(limits, [&](const Stage& stage, const ServingMemory& memory) {
      room = std::min(room, std::floor(memory.kv_capacity / stage.cache.Of(tokens, split().cp)));
    });
    const double buffered = std::floor(limits.decode / state_->queries);
    if (room <= buffered || buffered * groups >= most_running()) return static_cast<int>(std::max(most, room)) * groups;
    most = buffered;
  }
}

}  // namespace podplan::serving
