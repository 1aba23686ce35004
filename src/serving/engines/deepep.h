// The limits of DeepEP's dispatch kernels, which several engines use. They are those of its older buffer at
// deepseek-ai/DeepEP@dd758ca.
#pragma once

#include <cstdint>

#include "serving/engines/kernels.h"
#include "serving/engines/launch.h"

namespace podplan::serving::deepep {

bool RunsLowLatency(const Candidate& candidate);
bool RunsHighThroughput(const Candidate& candidate);

// The most tokens that one GPU may send in a low-latency pass: as many as a buffer of a usual size holds or, as far as
// DeepEP allows, as many as the user's settings need. `sharers` GPUs share an attention-DP group's tokens.
double MostLowLatencyTokens(const Candidate& candidate, int sharers);

// For an engine that runs one mode throughout and sizes its buffer by the chunk. kGather where neither mode would
// start.
Kernels InOneMode(const Candidate& candidate);

// For low-latency passes of `tokens` on each GPU.
void SetQueueDepth(Command& command, std::int64_t tokens);

}  // namespace podplan::serving::deepep
