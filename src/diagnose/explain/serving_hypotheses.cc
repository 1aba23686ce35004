// ServingHypotheses of diagnose/explain/serving.h.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "base/text.h"
#include "diagnose/explain/serving.h"
#include "plan/what_if.h"
#include "serving/engines/traits.h"

namespace podplan::explain {
namespace {

using ServingHypothesis = Hypothesis<ServingCase>;
using Sweep = std::span<const ServingCase>;

const serving::Controls& ControlsOf(Sweep runs) { return TraitsOf(runs.front().question.job.engine).controls; }

// People set a cap to a power of two, and now and then to half as much again or to a round number.
ServingHypothesis SequenceCap(Sweep runs) {
  const serving::Controls& controls = ControlsOf(runs);
  ServingHypothesis cap{{"sequence_cap", "a cap on sequences",
                         fmt::format("Look for {} in the launch; {} stays at the cap while requests wait.",
                                     controls.max_seqs, controls.running),
                         0.3}};
  double most = 0;
  for (const ServingCase& run : runs) {
    most = std::max<double>({most, 1.0 * run.question.aim.concurrency.value_or(0), run.measured.open.value_or(0)});
  }
  const auto add = [&](int sequences, double weight) {
    if (sequences >= most) return;
    cap.trials.push_back(
        {{"a cap of " + Counted(sequences, "sequence"), Flags{{"max-seqs", fmt::to_string(sequences)}}, weight},
         [=](ServingCase& run) { run.question.job.settings.max_seqs = sequences; }});
  };
  for (int power = 1; power <= 4096; power *= 2) add(power, 1);
  for (const int other : {6, 10, 12, 20, 24, 40, 48, 80, 96, 100, 160, 192, 200, 384, 768}) add(other, 0.15);
  return cap;
}

ServingHypothesis KvShortage(Sweep runs) {
  const serving::Controls& controls = ControlsOf(runs);
  ServingHypothesis shortage{
      {"kv_capacity", "KV running out",
       fmt::format("Add the start-up log, which gives the KV capacity; {} stays near its top while "
                   "requests wait.",
                   controls.kv_use),
       0.2}};
  shortage.cure = fmt::format("Free the GPUs' memory, or raise {}", controls.memory_share);
  const Bytes expected = KvCapacity(runs.front().question.job);
  constexpr double kStep = 0.8;
  for (int step = 1; step <= 16 && expected > Bytes(); ++step) {
    const double share = std::pow(kStep, step);  // A small loss is likelier than a large one.
    const Bytes capacity = expected * share;
    shortage.trials.push_back({{fmt::format("KV running out, with about {} on a GPU where {} is expected",
                                            Format(capacity), Format(expected)),
                                {},
                                std::sqrt(share)},
                               [=](ServingCase& run) { SetKvCapacity(run.question.job, capacity); }});
  }
  return shortage;
}

ServingHypothesis ChunkSize(Sweep runs) {
  ServingHypothesis chunk{{"chunk_size", "the chunk size",
                           fmt::format("Look for {} in the launch or the start-up log.", ControlsOf(runs).chunk_tokens),
                           0.2}};
  for (int tokens = 256; tokens <= 65536; tokens *= 2) {
    chunk.trials.push_back({{"chunks of " + Counted(tokens, "token"), Flags{{"chunk-tokens", fmt::to_string(tokens)}}},
                            [=](ServingCase& run) { run.question.job.settings.chunk_tokens = tokens; }});
  }
  return chunk;
}

ServingHypothesis NoGraphs(Sweep runs) {
  return {{"no_cuda_graphs", "no CUDA graphs",
           fmt::format("Look for {} in the launch, and for a line on capturing graphs in the start-up log.",
                       ControlsOf(runs).eager),
           0.1},
          {{{"decoding without CUDA graphs", Flags{{"cuda-graphs", "off"}}},
            [](ServingCase& run) { run.question.job.settings.cuda_graphs = false; }}}};
}

ServingHypothesis CacheHits(Sweep runs) {
  ServingHypothesis hits{
      {"cache_hits", "cache hits",
       fmt::format("Run again with another --seed, or start the server with {}.", ControlsOf(runs).no_cache), 0.2}};
  for (const double share : {0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97}) {
    hits.trials.push_back({{fmt::format("cache hits on about {} of the prompt tokens", FormatPercent(share)),
                            Flags{{"prefix-hit", FormatPercent(share)}}},
                           [=](ServingCase& run) {
                             run.question.job.workload.prefix_hit = share;
                             run.question.job.settings.prefix_caching = true;
                           }});
  }
  return hits;
}

ServingHypothesis SlowReduction() {
  ServingHypothesis slow{{"slow_all_reduce", "a slow all-reduce",
                          "Run nccl-tests on the same GPUs and give the log to `podplan nccl`; `nvidia-smi topo -m` "
                          "shows whether NVLink joins them.",
                          0.1, /*catches_all=*/true}};
  slow.cure = "Mend the links between the GPUs";
  for (const double times : {1.5, 2.0, 3.0, 4.0, 6.0, 9.0, 14.0, 20.0, 30.0}) {
    slow.trials.push_back(
        {{fmt::format("a slow all-reduce, as on links {} times slower", FormatNumber(times))}, [=](ServingCase& run) {
           plan::ChangeLinks(run.question.job.system.levels, {.latency = times, .bandwidth = 1 / times});
         }});
  }
  return slow;
}

// One Python process takes in some thousands of tokens a second. A client may also fail to keep its users busy.
ServingHypothesis SaturatedClient(Sweep runs) {
  constexpr double kSlowestClient = 2000;
  constexpr double kUsersKeptBusy = 0.6;
  ServingHypothesis client{{"saturated_client", "a saturated client",
                            "Watch the load generator's CPU, or split the load between two of them: the total rises if "
                            "the client was the limit.",
                            0.1}};
  client.cure = "Split the load between several clients";
  double most = 0;
  bool idle_users = false;
  for (const ServingCase& run : runs) {
    most = std::max(most, run.measured.tokens_per_s.value_or(0));
    const std::optional<int> users = run.question.aim.concurrency;
    idle_users = idle_users || (users && run.measured.open && *run.measured.open < kUsersKeptBusy * *users);
  }
  if (most >= kSlowestClient) {
    client.trials.push_back(
        {{fmt::format("a client that takes in at most {} tokens a second", FormatNumber(std::round(most)))},
         [=](ServingCase& run) { run.client_tokens_per_s = most; }});
  }
  if (idle_users) {
    client.trials.push_back({{"a client that kept fewer requests open than it was asked to"}, [](ServingCase& run) {
                               std::optional<int>& users = run.question.aim.concurrency;
                               if (users && run.measured.open < *users)
                                 users = static_cast<int>(std::ceil(*run.measured.open));
                             }});
  }
  return client;
}

}  // namespace

std::vector<Hypothesis<ServingCase>> ServingHypotheses(std::span<const ServingCase> runs) {
  const auto open = [&](const char* flag) { return !runs.front().known.contains(flag); };
  std::vector<ServingHypothesis> hypotheses;
  if (open("max-seqs")) hypotheses.push_back(SequenceCap(runs));
  if (open("kv-capacity")) hypotheses.push_back(KvShortage(runs));
  if (open("chunk-tokens")) hypotheses.push_back(ChunkSize(runs));
  if (open("cuda-graphs")) hypotheses.push_back(NoGraphs(runs));
  if (open("prefix-hit")) hypotheses.push_back(CacheHits(runs));
  const plan::PoolPins& pins = runs.front().question.job.pins;
  if (pins.tp > 1 || pins.attention_dp > 1) hypotheses.push_back(SlowReduction());
  const auto has_client = [](const ServingCase& run) { return !run.measured.in_process; };
  if (std::ranges::any_of(runs, has_client)) hypotheses.push_back(SaturatedClient(runs));
  return hypotheses;
}

}  // namespace podplan::explain
