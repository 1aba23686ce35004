#include "serving/batching.h"

#include <algorithm>
#include <cmath>

namespace podplan::serving {
namespace {

// How many passes can be under way at once. All requests advance in one cycle of these lanes, so a prompt in any lane
// delays them all.
double Lanes(const Replica& replica) { return replica.split().attention_dp * replica.split().pp; }

// The cycles that a request stays for.
double Cycles(const Replica& replica, const Workload& workload) {
  return std::max(1.0, workload.output / replica.tokens_per_pass());
}

// The output that a running request has so far. Long replies stay longer, so they weigh more.
double OutputSoFar(const Workload& workload) { return workload.output * (1 + workload.output_variability()) / 2; }

double MeanReserved(const Workload& workload) {
  return workload.input + std::max(workload.output, OutputSoFar(workload));
}

// Of one request's tokens, kDeviationsToP99 standard deviations.
double ReservedTail(const Workload& workload) {
  return kDeviationsToP99 * std::hypot(workload.input * std::sqrt(workload.input_variability()),
                                       workload.output * std::sqrt(workload.output_variability()));
}

// `batch` with `tokens` cut from prompts of `length`.
Batch WithPrompts(Batch batch, const Workload& workload, double length, double tokens) {
  batch.prompt_tokens = tokens;
  batch.prompt_length = length;
  batch.prompt_cached = length - workload.Uncached(length);
  return batch;
}

// The mean length of the prompt that a token belongs to, which is what attention's cost follows.
double WeightedInput(const Workload& workload) { return workload.input * (1 + workload.input_variability()); }

// Groups pass in step, so all wait for the chunk that lies deepest in its prompt. The deepest of g even draws lies
// (g − 1) / (g + 1) of the way from the middle to the last chunk.
double DeepestChunk(const Batch& batch, double groups) {
  const double last_chunk = std::max(0.0, 1 - batch.prompt_tokens / (batch.prompt_length - batch.prompt_cached));
  return last_chunk * (groups - 1) / (groups + 1);
}

// An engine that puts prompts first runs passes of them for as long as each sees another arrive. At λ arrivals a
// second, a decode pass of d is followed by (1 − exp(−λd)) × exp(λp) passes of p, and that cycle brings `prompts`.
Seconds BackToBack(double prompts, Seconds decode_pass, Seconds prompt_pass) {
  constexpr int kHalvings = 40;
  const auto prefilling = [&](double rate) {
    return prompt_pass * -std::expm1(-rate * decode_pass.value()) * std::exp(rate * prompt_pass.value());
  };
  double slow = 0;
  double fast = prompts / decode_pass.value();
  for (int step = 0; step < kHalvings; ++step) {
    const double rate = (slow + fast) / 2;
    (rate * (decode_pass + prefilling(rate)).value() < prompts ? slow : fast) = rate;
  }
  return prefilling(slow);
}

// What other requests' prompts add to a cycle.
struct Interruption {
  Seconds delay;  // To each request.
  Seconds work;   // To the stages, summed over the micro-batches.
  Seconds pass;   // One that carries them.
};

Interruption OtherPrompts(const Replica& replica, const Workload& workload, double running, Seconds decode_pass,
                          Loop loop) {
  const ServingConstants& constants = replica.setup().constants;
  const double prompts = (running - 1) / Cycles(replica, workload) / Lanes(replica);  // For each lane and cycle.
  if (prompts <= 0) return {};
  const double input = workload.Uncached(workload.input);
  const double chunk = replica.chunk_tokens();

  // Users who are admitted in one pass end together and return together, so their short prompts arrive in only a share
  // of the cycles.
  const bool clumps = loop == Loop::kClosed && constants.clumping > 0;
  const double share = clumps ? std::min(1.0, input / (constants.clumping * chunk)) : 1;
  const double at_once = prompts / share / -std::expm1(-prompts / share);
  Batch mixed = WithPrompts(DecodeBatch(replica, workload, running), workload, WeightedInput(workload),
                            std::min(input * at_once, chunk));
  const double in_this_lane = prompts * input / mixed.prompt_tokens;
  const auto in_any_of = [&](double lanes) {
    if (lanes <= 1) return in_this_lane;
    return std::max(in_this_lane, share * (1 - std::pow(1 - std::min(1.0, in_this_lane / share), lanes)));
  };

  // An engine that aligns its groups holds prompts back, so that those of one window are prefilled together. The chunks
  // of one prompt fill neighbouring stages. Both leave fewer independent lanes.
  const double groups = replica.split().attention_dp;
  const double stages = replica.split().pp;
  const double free_groups = groups / std::clamp(prompts * groups * constants.alignment_passes, 1.0, groups);
  const double free_stages = stages / std::clamp(input / chunk, 1.0, stages);
  const double in_this_stage = in_any_of(free_groups);
  mixed.prompt_groups = std::max(in_this_lane / in_this_stage, 1 / groups);
  mixed.prompt_depth = DeepestChunk(mixed, mixed.prompt_groups * groups);
  if (!constants.mixes_prefill) mixed.decodes = 0;
  const Seconds pass = replica.Step(mixed).total();
  const Seconds added = constants.mixes_prefill ? std::max(Seconds(), pass - decode_pass) : pass;
  return {.delay = added * in_any_of(free_groups * free_stages), .work = added * in_this_stage * stages, .pass = pass};
}

struct PromptTime {
  Seconds pass;     // With one chunk.
  Seconds latency;  // Of all chunks, which follow each other through the pipeline.
};

// One prompt, in passes that also carry `batch`.
PromptTime OnePrompt(const Replica& replica, const Workload& workload, double length, Batch batch) {
  const double tokens = workload.Uncached(length);
  const double chunks = std::max(1.0, std::ceil(tokens / replica.chunk_tokens()));
  batch.prompt_groups = 1.0 / replica.split().attention_dp;
  const Seconds pass = replica.Step(WithPrompts(batch, workload, length, tokens / chunks)).total();
  return {pass, pass * (1 + (chunks - 1) * replica.slowest_stage_share())};
}

}  // namespace

Batch DecodeBatch(const Replica& replica, const Workload& workload, double running) {
  return {.decodes = std::max(1.0, running / Lanes(replica)), .context = workload.input + OutputSoFar(workload)};
}

ServingRates SteadyState(const Replica& replica, const Workload& workload, double running, Loop loop) {
  const ServingConstants& constants = replica.setup().constants;
  const ServingSplit& split = replica.split();
  const Batch batch = DecodeBatch(replica, workload, running);
  const StepTime pass = replica.Step(batch);
  const double yield = workload.output / Cycles(replica, workload);
  ServingRates rates{.running = running};
  rates.decode.Add(pass, 1 / yield);

  Interruption prompts;
  if (replica.role() != Role::kDecode) {
    prompts = OtherPrompts(replica, workload, running, pass.total(), loop);
    const PromptTime own = OnePrompt(replica, workload, workload.input, constants.mixes_prefill ? batch : Batch());
    if (loop == Loop::kOpen && !constants.mixes_prefill && split.pp == 1 && running > 1) {
      const double others = (running - 1) / Cycles(replica, workload);
      prompts.delay = prompts.work = std::max(prompts.delay, BackToBack(others, pass.total(), own.pass));
    }
    rates.prefill = own.latency;
    rates.prompt_pass = std::max(own.pass, prompts.pass);
    rates.stay = FrontEnd(constants, workload.input) + own.latency - rates.decode.total();  // It yields a token.
  }

  // A cycle is one trip through the stages or, if longer, the slowest stage's work on every micro-batch. Each
  // attention-DP group divides its requests into those, to keep its stages busy.
  const double micro_batches = std::clamp<double>(running / split.attention_dp, 1, split.pp);
  const Seconds trip = pass.total() + prompts.delay;
  const Seconds work = pass.total() * micro_batches + prompts.work;
  const Seconds cycle = split.pp == 1 ? trip : std::max(trip, work * replica.slowest_stage_share());
  rates.tpot = cycle / yield;
  rates.interruption = prompts.delay / yield;
  rates.pipeline_wait = (cycle - trip) / yield;
  rates.pipeline_utilisation = work / split.pp / cycle;
  rates.stay += rates.tpot * workload.output;
  return rates;
}

double MostRunning(const Replica& replica, const Workload& workload) {
  const double held = std::max(workload.output * replica.setup().constants.output_held, OutputSoFar(workload));
  const int room = replica.MostSequences(workload.input + held);
  const double most = room > 0 ? std::min(room, replica.most_running()) : replica.most_running();
  if (replica.role() == Role::kDecode) return most;
  // Past this many, requests end faster than full chunks can prefill new ones.
  const double fed = Lanes(replica) * replica.chunk_tokens() / workload.Uncached(workload.input);
  return std::min(most, std::floor(1 + fed * Cycles(replica, workload)));
}

int KvRoom(const Replica& replica, const Workload& workload) {
  const double mean = MeanReserved(workload);
  const int equal = replica.MostSequences(mean);
  const double tail = ReservedTail(workload) / mean;
  if (tail == 0) return equal;
  if (replica.MostSequences(workload.longest()) == 0) return 0;
  // n requests take n + tail × sqrt(n) mean ones.
  const int groups = replica.split().attention_dp;
  const double root = (std::sqrt(tail * tail + 4.0 * equal / groups) - tail) / 2;
  return groups * std::max(1, static_cast<int>(root * root));
}

double TokensReserved(const Workload& workload, double in_group) {
  return in_group <= 1 ? workload.longest() : MeanReserved(workload) + ReservedTail(workload) / std::sqrt(in_group);
}

Batch FullPrefillBatch(const Replica& replica, const Workload& workload) {
  const double chunk = replica.chunk_tokens();
  Batch batch = WithPrompts({}, workload, WeightedInput(workload),
                            std::isfinite(chunk) ? chunk : workload.Uncached(workload.input));
  batch.prompt_depth = DeepestChunk(batch, replica.split().attention_dp);
  return batch;
}

PrefillRates ServePrefillOnly(const Replica& replica, const Workload& workload) {
  const ServingConstants& constants = replica.setup().constants;
  const PromptTime lone = OnePrompt(replica, workload, workload.input, {});
  const Batch full = FullPrefillBatch(replica, workload);
  PrefillRates rates{.latency = FrontEnd(constants, workload.input) + lone.latency,
                     .lone_pass = lone.pass,
                     .full_pass = replica.Step(full).total()};
  const double longest = workload.input_p99();
  rates.latency_p99 = workload.input_p95
                          ? FrontEnd(constants, longest) + OnePrompt(replica, workload, longest, {}).latency
                          : rates.latency;
  const double prompts = replica.split().attention_dp * full.prompt_tokens / workload.Uncached(workload.input);
  rates.requests_per_s = prompts / (rates.full_pass * replica.slowest_stage_share()).value();
  return rates;
}

Seconds FrontEnd(const ServingConstants& constants, double length) {
  return constants.request + constants.tokenise * length;
}

}  // namespace podplan::serving
