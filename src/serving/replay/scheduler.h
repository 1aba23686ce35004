// One replica's continuous batching, pass by pass. docs/model/replay.md describes the policy.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "serving/engines/candidate.h"
#include "serving/replay/outcome.h"
#include "serving/replay/prefix_cache.h"
#include "serving/replay/trace.h"
#include "serving/step_time.h"

namespace podplan::serving {

// How long the KV of so many tokens takes to arrive, once it has its links.
using KvTransfer = std::function<Seconds(double tokens)>;

// All that a replay needs to know of a replica. Limits are those of one attention-DP group.
struct ReplicaSpec {
  Role role = Role::kBoth;
  std::function<Seconds(const Batch&)> pass;
  int groups = 1;
  int stages = 1;
  double slowest_stage_share = 1;

  double chunk_tokens = std::numeric_limits<double>::infinity();
  int most_sequences = std::numeric_limits<int>::max();
  bool mixes_prefill = true;    // Otherwise decodes wait while there are prompts.
  double alignment_passes = 0;  // How long a prompt waits for the other groups to have one too.
  double tokens_per_pass = 1;   // Above 1 with speculation.
  double tokens_verified = 1;   // What each decode takes of a chunk.

  double kv_tokens = std::numeric_limits<double>::infinity();
  double sequence_tokens =
      0;  // What a sequence takes of those besides its own: recurrent state, and a part-full block.
  double reserved_output = 0;  // The share of the replies' remaining tokens that must be free to admit a request.
  int block_tokens = 1;        // A hit is whole blocks.
  bool caches_prefixes = true;
  double assumed_hit = 0;  // The share of each prompt that is cached, where the trace does not say.

  Seconds front_end;             // For each request,
  Seconds tokenise;              // and each token of its prompt.
  double passes_ahead = 0;       // That a request waits at a busy engine, beyond the one under way.
  KvTransfer handover;           // From a prefill pool to a decode pool,
  double handovers_at_once = 1;  // and how many of them a group's links carry side by side.
};

// Slower memory behind the caches of the pool that prefills, which keeps a copy of each prompt's KV.
struct OffloadSpec {
  double tokens = 0;    // For each attention-DP group, unless it is shared.
  bool shared = false;  // All replicas read what any has written.
  KvTransfer read;
};

struct OffloadTier {
  OffloadSpec spec;
  PrefixCache cache;
};

// A request that leaves a prefill pool.
struct Handover {
  Seconds time;
  int request = 0;
};

class Scheduler {
 public:
  // It adds to the `outcomes` of its own requests. `tiers` is empty, or has one for each group.
  Scheduler(const ReplicaSpec& spec, const Trace& trace, std::span<Outcome> outcomes, std::vector<OffloadTier*> tiers);
  Scheduler(Scheduler&&) = default;

  void Accept(int request, int group, Seconds now);

  // When the passes under way end, or it can next start one; empty while it has nothing to do. Accept may bring it
  // forward.
  std::optional<Seconds> due() const { return due_; }

  // At due(): ends the passes under way, and starts the next.
  std::vector<Handover> Advance();

  int groups() const { return static_cast<int>(groups_.size()); }
  int load() const { return load_; }  // Requests accepted and not yet done.
  int load(int group) const { return groups_[group].held() + static_cast<int>(groups_[group].waiting.size()); }
  int Cached(int group, const PromptBlocks& prompt) const;  // Tokens that it alone has, on its GPUs or in its own tier.
  int waiting() const;
  double kv_share() const;  // In use by running requests, over all groups.

 private:
  struct Sequence {
    int request = 0;
    double generated = 0;   // While it decodes, as of `first_pass`.
    double to_prefill = 0;  // Tokens.
    std::int64_t admission = 0;
    std::int64_t first_pass = 0;
    std::int64_t last_pass = 0;
    Seconds since;  // When it entered its present state; while it loads, when its KV will be there.
    // The group's and the replica's clocks at that time.
    Seconds kv_clock, cap_clock, interruption_clock;
  };

  struct Group {
    std::deque<Sequence> waiting;
    std::vector<Sequence> loading;  // In the order that their KV arrives.
    std::deque<Sequence> prefilling;
    std::vector<Sequence> decoding;  // A heap, with the first to finish on top.

    PrefixCache cache;
    OffloadTier* tier = nullptr;
    double own_tokens = 0;   // KV in use outside the cache's blocks.
    double context = 0;      // Summed over `decoding`.
    double to_generate = 0;  // Summed over all that it holds.
    double to_prefill = 0;   // Summed over `prefilling`.
    Seconds link_free;

    // Why the head of `waiting` is not admitted, and clocks that run while it is for lack of KV or of sequences.
    Delay blocked = Delay::kOtherPrompts;
    Seconds kv_clock, cap_clock, clocked_at;

    int held() const { return static_cast<int>(loading.size() + prefilling.size() + decoding.size()); }
    void RunClocks(Seconds now);
  };

  // Passes under way. Those that only decode are alike, so many are played at once.
  struct Passes {
    Seconds start;
    Seconds each;
    std::int64_t count = 1;
    bool decodes = true;
    Seconds interruption;  // What prompts add to it.
    Seconds drain;         // How long after its end the last of a prompt leaves the pipeline.

    Seconds end() const { return start + each * static_cast<double>(count); }
  };

  static bool EndsLater(const Sequence& a, const Sequence& b);

  const Request& RequestOf(const Sequence& sequence) const { return trace_.requests[sequence.request]; }
  PromptBlocks BlocksOf(const Sequence& sequence) const;
  double OwnTokens(const Sequence& sequence) const;
  double ToGenerate(const Sequence& sequence) const;
  double FreeTokens(const Group& group) const;
  double PromptBudget(const Group& group) const;
  void Spend(const Sequence& sequence, Delay delay, Seconds time);

  void Enqueue(Group& group, Sequence& sequence, Seconds now) const;
  Delay Obstacle(const Group& group, const Sequence& sequence) const;
  void AdmitWaiting(Group& group, Seconds now);
  void Admit(Group& group, Sequence sequence, Seconds now);
  void TakeLoaded(Group& group, Seconds now);
  void BeginDecoding(Group& group, Sequence sequence, Seconds now);
  void EndDecoding(Group& group, Sequence& sequence, Seconds now);
  void Release(Group& group, const Sequence& sequence);
  void Preempt(Group& group, Seconds now);

  bool HoldsPromptsBack();
  Batch Decodes() const;
  Batch TakeChunk(Group& group) const;
  Passes PromptPass(Seconds now);
  Passes WithPrompts(Batch batch, Seconds now) const;
  Passes DecodePasses(Seconds now);
  void StopAfter(Seconds time);
  void Start(Seconds now);
  void End(Group& group, Seconds now, std::vector<Handover>& handovers);

  const ReplicaSpec& spec_;
  const Trace& trace_;
  std::span<Outcome> outcomes_;
  std::vector<Group> groups_;
  int load_ = 0;

  std::optional<Passes> passes_;
  std::optional<Seconds> due_;
  std::int64_t decode_passes_ = 0;
  std::int64_t admissions_ = 0;
  std::optional<std::int64_t> holding_since_;  // The pass from which a prompt has waited for the other groups.
  Seconds interruption_clock_;
  Seconds last_decode_pass_;
};

}  // namespace podplan::serving
