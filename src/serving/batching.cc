#include "serving/batching.h"

#include <algorithm>
#include <cmath>

namespace podplan::serving {
namespace {

// Each attention-DP group divides its requests into micro-batches, to keep its pipeline stages busy.
double MicroBatches(const Replica& replica, double running) {
  return std::clamp<double>(running / replica.split().attention_dp, 1, replica.split().pp);
}

// How many passes can be under way at once. All requests gain a token in one cycle of these lanes, so a prompt in any
// lane delays them all.
double Lanes(const Replica& replica) { return replica.split().attention_dp * replica.split().pp; }

double WithKvRoom(const Replica& replica, const Workload& workload, double concurrency) {
  const int room = replica.MostSequences(workload.input + workload.output * replica.setup().constants.output_held);
  return room > 0 ? std::min<double>(concurrency, room) : concurrency;
}

// Sets `running`, `batch` and `decode`.
ServingRates Decoding(const Replica& replica, const Workload& workload, double running) {
  const Batch batch{.decodes = std::max(1.0, running / Lanes(replica)),
                    .context = workload.input + workload.output / 2};
  return {.running = running, .batch = batch, .decode = replica.Step(batch)};
}

// What other requests' prompts add to a cycle.
struct Interruption {
  Seconds delay;  // To each request.
  Seconds work;   // To the stages, summed over the micro-batches.
};

// Sets what follows from `decode` and `prompts`. `alone` is the time that a request takes besides its output.
void CloseLoop(const Replica& replica, const Workload& workload, double concurrency, Seconds alone,
               const Interruption& prompts, ServingRates& rates) {
  // A cycle is one trip through the stages, or the slowest stage's work on every micro-batch if that is longer.
  const Seconds trip = rates.decode.total() + prompts.delay;
  const Seconds work = rates.decode.total() * MicroBatches(replica, rates.running) + prompts.work;
  rates.interruption = prompts.delay;
  rates.tpot = replica.split().pp == 1 ? trip : std::max(trip, work * replica.slowest_stage_share());
  rates.pipeline_wait = rates.tpot - trip;
  rates.pipeline_utilisation = work / replica.split().pp / rates.tpot;

  const Seconds service = alone + rates.tpot * workload.output;
  rates.requests_per_s = rates.running / service.value();
  rates.queue = service * (concurrency / rates.running - 1);  // Little's law.
}

Interruption OtherPrompts(const Replica& replica, const Workload& workload, const ServingRates& rates) {
  const ServingConstants& constants = replica.setup().constants;
  const double prompts = (rates.running - 1) / workload.output / Lanes(replica);  // For each lane and cycle.
  if (prompts <= 0) return {};

  // Requests that are admitted in one pass end together, so short prompts arrive in only a share of the cycles.
  const double share =
      constants.clumping > 0 ? std::min(1.0, workload.input / (constants.clumping * constants.chunk_tokens)) : 1;
  const double at_once = prompts / share / -std::expm1(-prompts / share);
  Batch mixed = rates.batch;
  mixed.prompt_length = workload.input;
  mixed.prompt_tokens = std::min(workload.input * at_once, constants.chunk_tokens);
  const double in_this_lane = prompts * workload.input / mixed.prompt_tokens;
  const auto in_any_of = [&](double lanes) {
    return std::max(in_this_lane, share * (1 - std::pow(1 - std::min(1.0, in_this_lane / share), lanes)));
  };

  // An engine that aligns its groups holds prompts back, so that those of one window are prefilled together. The chunks
  // of one prompt fill neighbouring stages. Both leave fewer independent lanes.
  const double groups = replica.split().attention_dp;
  const double stages = replica.split().pp;
  const double free_groups = groups / std::clamp(prompts * groups * constants.alignment_passes, 1.0, groups);
  const double free_stages = stages / std::clamp(workload.input / constants.chunk_tokens, 1.0, stages);
  const double in_this_stage = in_any_of(free_groups);
  mixed.prompt_groups = std::max(in_this_lane / in_this_stage, 1 / groups);
  if (!constants.mixes_prefill) mixed.decodes = 0;
  const Seconds added = replica.Step(mixed).total() - (constants.mixes_prefill ? rates.decode.total() : Seconds());
  return {.delay = added * in_any_of(free_groups * free_stages), .work = added * in_this_stage * stages};
}

struct PromptTime {
  Seconds pass;     // With one chunk.
  Seconds latency;  // Of all chunks, which follow each other through the pipeline.
};

// One prompt, in passes that also carry `batch`.
PromptTime OnePrompt(const Replica& replica, double length, Batch batch) {
  const double chunks = std::max(1.0, std::ceil(length / replica.setup().constants.chunk_tokens));
  batch.prompt_length = length;
  batch.prompt_tokens = length / chunks;
  batch.prompt_groups = 1.0 / replica.split().attention_dp;
  const Seconds pass = replica.Step(batch).total();
  return {pass, pass * (1 + (chunks - 1) * replica.slowest_stage_share())};
}

// Sets all but `latency`.
PrefillRates Backlogged(const Replica& replica, double length) {
  const ServingConstants& constants = replica.setup().constants;
  const double chunk = constants.chunk_tokens;
  const Batch batch{.prompt_tokens = std::isfinite(chunk) ? chunk : length, .prompt_length = length};
  const StepTime pass = replica.Step(batch);
  const double share = replica.slowest_stage_share();
  const Seconds each = pass.total() * share * length / (replica.split().attention_dp * batch.prompt_tokens);
  return {.requests_per_s = 1 / each.value(),
          .burst = (each + constants.admit + constants.tokenise * length) * constants.burst_share};
}

Seconds FrontEnd(const ServingConstants& constants, double length) {
  return constants.request + constants.tokenise * length;
}

}  // namespace

ServingRates ServeAggregated(const Replica& replica, const Workload& workload, double concurrency) {
  const ServingConstants& constants = replica.setup().constants;
  // Past this many, requests end faster than full chunks can prefill new ones.
  const double most_fed = 1 + Lanes(replica) * constants.chunk_tokens * workload.output / workload.input;
  ServingRates rates = Decoding(replica, workload, std::min(WithKvRoom(replica, workload, concurrency), most_fed));
  const Interruption prompts = OtherPrompts(replica, workload, rates);

  const PromptTime prompt = OnePrompt(replica, workload.input, rates.batch);
  rates.prefill = prompt.latency;
  const Seconds own = FrontEnd(constants, workload.input) + rates.prefill;
  // Prefill yields the first token.
  CloseLoop(replica, workload, concurrency, own - rates.decode.total(), prompts, rates);

  const double others = std::max(0.0, rates.running - 1);
  const double prefilling = prompts.delay / (rates.decode.total() + prompts.delay);
  const Seconds wait = prompt.pass * constants.pass_wait * others / rates.running +
                       rates.prefill * constants.prompt_wait * prefilling +
                       rates.tpot * constants.alignment_passes / 2 * (1 - 1.0 / replica.split().attention_dp);
  rates.burst = Backlogged(replica, workload.input).burst * others;
  rates.ttft = own + wait + rates.burst + rates.queue;
  return rates;
}

ServingRates ServeDecodeOnly(const Replica& replica, const Workload& workload, double concurrency) {
  ServingRates rates = Decoding(replica, workload, WithKvRoom(replica, workload, concurrency));
  CloseLoop(replica, workload, concurrency, Seconds(), {}, rates);
  rates.ttft = rates.queue;
  return rates;
}

PrefillRates ServePrefillOnly(const Replica& replica, const Workload& workload) {
  PrefillRates rates = Backlogged(replica, workload.input);
  rates.latency = FrontEnd(replica.setup().constants, workload.input) + OnePrompt(replica, workload.input, {}).latency;
  return rates;
}

}  // namespace podplan::serving
