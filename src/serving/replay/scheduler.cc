#include "serving/replay/scheduler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace podplan::serving {
namespace {

// Decode passes are played at one price while the context grows by at most this share.
constexpr double kMostContextGrowth = 1.0 / 32;

std::int64_t AtLeastOne(double passes) { return static_cast<std::int64_t>(std::clamp(passes, 1.0, 1e15)); }

}  // namespace

Scheduler::Scheduler(const ReplicaSpec& spec, const Trace& trace, std::span<Outcome> outcomes,
                     std::vector<OffloadTier*> tiers)
    : spec_(spec), trace_(trace), outcomes_(outcomes), groups_(spec.groups) {
  for (std::size_t group = 0; group < tiers.size(); ++group) groups_[group].tier = tiers[group];
}

int Scheduler::Cached(int group, const PromptBlocks& prompt) const {
  const OffloadTier* tier = groups_[group].tier;
  return std::max(groups_[group].cache.Cached(prompt),
                  tier != nullptr && !tier->spec.shared ? tier->cache.Cached(prompt) : 0);
}

int Scheduler::waiting() const {
  std::size_t count = 0;
  for (const Group& group : groups_) count += group.waiting.size();
  return static_cast<int>(count);
}

double Scheduler::kv_share() const {
  double used = 0;
  for (const Group& group : groups_) used += group.own_tokens + group.cache.pinned_tokens();
  return std::clamp(used / (spec_.kv_tokens * groups()), 0.0, 1.0);
}

void Scheduler::Group::RunClocks(Seconds now) {
  if (blocked == Delay::kKvRoom) kv_clock += now - clocked_at;
  if (blocked == Delay::kSequenceCap) cap_clock += now - clocked_at;
  clocked_at = now;
}

// What a sequence holds and is owed.

bool Scheduler::EndsLater(const Sequence& a, const Sequence& b) {
  return std::pair(a.last_pass, a.admission) > std::pair(b.last_pass, b.admission);
}

PromptBlocks Scheduler::BlocksOf(const Sequence& sequence) const {
  return spec_.caches_prefixes ? trace_.BlocksOf(RequestOf(sequence)) : PromptBlocks();
}

double Scheduler::OwnTokens(const Sequence& sequence) const {
  return spec_.sequence_tokens + RequestOf(sequence).input - BlocksOf(sequence).tokens() + sequence.generated;
}

double Scheduler::ToGenerate(const Sequence& sequence) const {
  return spec_.role == Role::kPrefill ? 0 : RequestOf(sequence).output - sequence.generated;
}

// After the next pass's decodes. Idle blocks of the cache count as free.
double Scheduler::FreeTokens(const Group& group) const {
  const double growth = static_cast<double>(group.decoding.size()) * spec_.tokens_per_pass;
  return spec_.kv_tokens - group.own_tokens - group.cache.pinned_tokens() - growth;
}

// Each stage's micro-batch can carry a chunk.
double Scheduler::PromptBudget(const Group& group) const {
  const double decodes = spec_.mixes_prefill ? static_cast<double>(group.decoding.size()) * spec_.tokens_verified : 0;
  return std::max(0.0, spec_.chunk_tokens * spec_.stages - decodes);
}

// Once a request has had its first token, whatever holds it up outside a pass is the cost of a pre-emption.
void Scheduler::Spend(const Sequence& sequence, Delay delay, Seconds time) {
  Outcome& outcome = outcomes_[sequence.request];
  outcome.delays[outcome.preemptions > 0 ? Delay::kPreemption : delay] += time;
}

// A sequence's way through a group.

void Scheduler::Accept(int request, int group, Seconds now) {
  Group& chosen = groups_[group];
  Sequence sequence{.request = request};
  Enqueue(chosen, sequence, now);
  chosen.waiting.push_back(sequence);
  ++load_;
  if (spec_.role != Role::kDecode) {
    Spend(sequence, Delay::kPrefill, spec_.front_end + spec_.tokenise * RequestOf(sequence).input);
    if (passes_) {
      const Seconds pass = spec_.role == Role::kPrefill ? passes_->each : last_decode_pass_;
      Spend(sequence, Delay::kOtherPrompts, pass * spec_.passes_ahead);
    }
  }
  if (!passes_) {
    due_ = now;
  } else if (chosen.waiting.size() == 1) {
    StopAfter(now);
  }
}

void Scheduler::Enqueue(Group& group, Sequence& sequence, Seconds now) const {
  group.RunClocks(now);
  sequence.since = now;
  sequence.kv_clock = group.kv_clock;
  sequence.cap_clock = group.cap_clock;
}

// kOtherPrompts if there is none but those.
Delay Scheduler::Obstacle(const Group& group, const Sequence& sequence) const {
  if (group.held() == 0) return Delay::kOtherPrompts;
  if (group.held() >= spec_.most_sequences) return Delay::kSequenceCap;
  const PromptBlocks prompt = BlocksOf(sequence);
  const double needed = OwnTokens(sequence) + prompt.tokens() - group.cache.Pinned(prompt) + spec_.tokens_per_pass;
  const double reserved = spec_.reserved_output * (group.to_generate + ToGenerate(sequence));
  return needed + reserved > FreeTokens(group) ? Delay::kKvRoom : Delay::kOtherPrompts;
}

// First come, first served, and only as far as the next pass has room for their prompts.
void Scheduler::AdmitWaiting(Group& group, Seconds now) {
  group.RunClocks(now);
  group.blocked = Delay::kOtherPrompts;
  while (!group.waiting.empty()) {
    group.blocked = Obstacle(group, group.waiting.front());
    if (group.blocked != Delay::kOtherPrompts) return;
    if (spec_.role != Role::kDecode && group.to_prefill >= PromptBudget(group)) return;
    Admit(group, group.waiting.front(), now);
    group.waiting.pop_front();
  }
}

void Scheduler::Admit(Group& group, Sequence sequence, Seconds now) {
  const Seconds for_kv = group.kv_clock - sequence.kv_clock;
  const Seconds for_cap = group.cap_clock - sequence.cap_clock;
  Spend(sequence, Delay::kKvRoom, for_kv);
  Spend(sequence, Delay::kSequenceCap, for_cap);
  Spend(sequence, Delay::kOtherPrompts, std::max(Seconds(), now - sequence.since - for_kv - for_cap));
  sequence.admission = admissions_++;
  sequence.since = now;

  // The last token is always computed, since it yields the first of the reply.
  const PromptBlocks prompt = BlocksOf(sequence);
  const int input = RequestOf(sequence).input;
  const auto usable = [&](int tokens) { return std::min(tokens, input - 1) / spec_.block_tokens * spec_.block_tokens; };
  const int local = usable(std::max(group.cache.Cached(prompt), static_cast<int>(spec_.assumed_hit * input)));
  const int fetched = group.tier != nullptr ? std::max(0, usable(group.tier->cache.Cached(prompt)) - local) : 0;
  sequence.to_prefill = input + sequence.generated - local - fetched;
  if (Outcome& outcome = outcomes_[sequence.request]; spec_.role != Role::kDecode && outcome.preemptions == 0) {
    outcome.cached = local + fetched;
    outcome.fetched = fetched;
  }
  group.cache.Pin(prompt);
  group.own_tokens += OwnTokens(sequence);
  group.to_generate += ToGenerate(sequence);
  group.cache.KeepIdle(FreeTokens(group));

  if (spec_.role != Role::kDecode && fetched == 0) {
    group.to_prefill += sequence.to_prefill;
    group.prefilling.push_back(sequence);
    return;
  }
  const Seconds transfer = fetched > 0 ? group.tier->spec.read(fetched) : spec_.handover(input + sequence.generated);
  const Seconds start = std::max(group.link_free, now);
  group.link_free = start + transfer / (fetched > 0 ? 1 : spec_.handovers_at_once);
  sequence.since = start + transfer;
  Spend(sequence, Delay::kTransfer, sequence.since - now);
  group.loading.insert(std::ranges::upper_bound(group.loading, sequence.since, {}, &Sequence::since), sequence);
}

void Scheduler::TakeLoaded(Group& group, Seconds now) {
  const auto later = std::ranges::find_if(group.loading, [&](const Sequence& one) { return one.since > now; });
  for (Sequence& sequence : std::span(group.loading.begin(), later)) {
    if (spec_.role == Role::kDecode) {
      Spend(sequence, Delay::kOtherPrompts, now - sequence.since);
      BeginDecoding(group, sequence, now);
    } else {
      group.to_prefill += sequence.to_prefill;
      group.prefilling.push_back(sequence);
    }
  }
  group.loading.erase(group.loading.begin(), later);
}

// With the token that its prefill yielded.
void Scheduler::BeginDecoding(Group& group, Sequence sequence, Seconds now) {
  if (spec_.role != Role::kDecode || sequence.generated == 0) {
    sequence.generated += 1;
    group.own_tokens += 1;
    group.to_generate -= 1;
  }
  if (ToGenerate(sequence) <= 0) {
    Release(group, sequence);
    outcomes_[sequence.request].completed = true;
    --load_;
    return;
  }
  sequence.since = now;
  sequence.interruption_clock = interruption_clock_;
  sequence.first_pass = decode_passes_;
  sequence.last_pass = decode_passes_ + AtLeastOne(std::ceil(ToGenerate(sequence) / spec_.tokens_per_pass));
  group.context += RequestOf(sequence).input + sequence.generated;
  group.decoding.push_back(sequence);
  std::ranges::push_heap(group.decoding, EndsLater);
}

// For one that has been taken out of `decoding`, finished or not.
void Scheduler::EndDecoding(Group& group, Sequence& sequence, Seconds now) {
  Delays& delays = outcomes_[sequence.request].delays;
  const Seconds interrupted = interruption_clock_ - sequence.interruption_clock;
  delays[Delay::kInterruption] += interrupted;
  delays[Delay::kDecode] += now - sequence.since - interrupted;
  sequence.generated += static_cast<double>(decode_passes_ - sequence.first_pass) * spec_.tokens_per_pass;
  group.context -= RequestOf(sequence).input + sequence.generated;
  Release(group, sequence);
}

void Scheduler::Release(Group& group, const Sequence& sequence) {
  group.cache.Release(BlocksOf(sequence));
  group.own_tokens -= OwnTokens(sequence);
  group.to_generate -= ToGenerate(sequence);
}

// The newest request gives up its KV, and is the next to be admitted.
void Scheduler::Preempt(Group& group, Seconds now) {
  const auto newest = std::ranges::max_element(group.decoding, {}, &Sequence::admission);
  Sequence sequence = *newest;
  group.decoding.erase(newest);
  std::ranges::make_heap(group.decoding, EndsLater);
  EndDecoding(group, sequence, now);
  ++outcomes_[sequence.request].preemptions;
  Enqueue(group, sequence, now);
  group.waiting.push_front(sequence);
}

// Passes.

// The groups run in step, so an engine may hold a prompt back until the others have one to fill the same pass.
bool Scheduler::HoldsPromptsBack() {
  const auto has_prompts = [](const Group& group) { return !group.prefilling.empty(); };
  const auto busy = [](const Group& group) { return !group.decoding.empty(); };
  if (std::ranges::none_of(groups_, has_prompts)) {
    holding_since_.reset();
    return false;
  }
  holding_since_ = holding_since_.value_or(decode_passes_);
  return static_cast<double>(decode_passes_ - *holding_since_) < spec_.alignment_passes &&
         std::ranges::all_of(groups_, busy) && !std::ranges::all_of(groups_, has_prompts);
}

// The experts serve every group's tokens, so they see the mean; attention waits for the group with the most KV.
Batch Scheduler::Decodes() const {
  double count = 0;
  double context = 0;
  for (const Group& group : groups_) {
    count += static_cast<double>(group.decoding.size());
    context = std::max(context, group.context);
  }
  if (count == 0) return {};
  const double decodes = std::max(1.0, count / groups());
  return {.decodes = decodes, .context = context / decodes};
}

// Takes the group's next chunk from its prompts. A pass is priced as if cut from equal prompts, so their start and end
// are means over the chunk's tokens.
Batch Scheduler::TakeChunk(Group& group) const {
  const double budget = PromptBudget(group);
  Batch chunk;
  for (auto next = group.prefilling.begin(); next != group.prefilling.end() && chunk.prompt_tokens < budget; ++next) {
    const double taken = std::min(next->to_prefill, budget - chunk.prompt_tokens);
    const double before = RequestOf(*next).input + next->generated - next->to_prefill;
    chunk.prompt_tokens += taken;
    chunk.prompt_cached += taken * before;
    chunk.prompt_length += taken * (before + taken);
    next->to_prefill -= taken;
  }
  if (chunk.prompt_tokens == 0) return {};
  group.to_prefill -= chunk.prompt_tokens;
  chunk.prompt_cached /= chunk.prompt_tokens;
  chunk.prompt_length /= chunk.prompt_tokens;
  return chunk;
}

// It waits for the group with the most tokens, and in attention for the one that scores the most pairs of them.
Scheduler::Passes Scheduler::PromptPass(Seconds now) {
  const auto pairs = [](const Batch& chunk) {
    return chunk.prompt_tokens * (chunk.prompt_cached + chunk.prompt_length);
  };
  Batch batch = spec_.mixes_prefill ? Decodes() : Batch();
  Batch deepest;
  double all_tokens = 0;
  for (Group& group : groups_) {
    const Batch chunk = TakeChunk(group);
    all_tokens += chunk.prompt_tokens;
    batch.prompt_tokens = std::max(batch.prompt_tokens, chunk.prompt_tokens);
    if (pairs(chunk) > pairs(deepest)) deepest = chunk;
  }
  const double fill = deepest.prompt_tokens / batch.prompt_tokens;
  batch.prompt_cached = deepest.prompt_cached * fill;
  batch.prompt_length = deepest.prompt_length * fill;
  batch.prompt_groups = all_tokens / batch.prompt_tokens / groups();

  return WithPrompts(batch, now);
}

// Each chunk rides in a micro-batch of its own, and any others only decode. A cycle is a chunk's trip through the
// stages, or the slowest stage's work on all the micro-batches if that is longer.
Scheduler::Passes Scheduler::WithPrompts(Batch batch, Seconds now) const {
  const double chunks = std::max(1.0, std::ceil(batch.prompt_tokens / spec_.chunk_tokens));
  const double micro_batches = std::max(chunks, std::min<double>(batch.decodes, spec_.stages));
  batch.decodes /= micro_batches;
  batch.prompt_tokens /= chunks;
  const Seconds trip = spec_.pass(batch);
  Seconds work = trip * chunks;
  if (micro_batches > chunks)
    work += spec_.pass({.decodes = batch.decodes, .context = batch.context}) * (micro_batches - chunks);
  const Seconds cycle = std::max(trip, work * spec_.slowest_stage_share);
  return {.start = now,
          .each = cycle,
          .decodes = spec_.mixes_prefill,
          .interruption = spec_.mixes_prefill ? std::max(Seconds(), cycle - last_decode_pass_) : cycle,
          .drain = std::max(Seconds(), trip * (1 + (chunks - 1) * spec_.slowest_stage_share) - cycle)};
}

// As many as can pass before a request ends or the KV runs out.
Scheduler::Passes Scheduler::DecodePasses(Seconds now) {
  Batch batch = Decodes();
  double count = batch.context * kMostContextGrowth / spec_.tokens_per_pass;
  for (const Group& group : groups_) {
    if (group.decoding.empty()) continue;
    const double growth = static_cast<double>(group.decoding.size()) * spec_.tokens_per_pass;
    count = std::min(count, static_cast<double>(group.decoding.front().last_pass - decode_passes_));
    if (group.held() > 1) count = std::min(count, 1 + FreeTokens(group) / growth);
  }
  if (holding_since_) {
    count = std::min(count, std::ceil(spec_.alignment_passes) - static_cast<double>(decode_passes_ - *holding_since_));
  }
  const std::int64_t passes = AtLeastOne(count);
  batch.context += static_cast<double>(passes - 1) / 2 * spec_.tokens_per_pass;
  const double micro_batches = std::min<double>(batch.decodes, spec_.stages);
  batch.decodes /= micro_batches;
  last_decode_pass_ = spec_.pass(batch) * std::max(1.0, micro_batches * spec_.slowest_stage_share);
  return {.start = now, .each = last_decode_pass_, .count = passes};
}

// Ends the passes under way with the one that is running at `time`.
void Scheduler::StopAfter(Seconds time) {
  passes_->count = std::min(passes_->count, AtLeastOne(std::ceil((time - passes_->start) / passes_->each)));
  due_ = std::max(passes_->end(), std::min(time, *due_));
}

void Scheduler::Start(Seconds now) {
  bool prompts = false;
  bool decodes = false;
  std::optional<Seconds> loaded;
  for (Group& group : groups_) {
    TakeLoaded(group, now);
    while (FreeTokens(group) < 0 && group.held() > 1 && !group.decoding.empty()) Preempt(group, now);
    AdmitWaiting(group, now);
    prompts = prompts || (!group.prefilling.empty() && PromptBudget(group) > 0);
    decodes = decodes || !group.decoding.empty();
    if (!group.loading.empty() && (!loaded || group.loading.front().since < *loaded))
      loaded = group.loading.front().since;
  }
  if (!HoldsPromptsBack() && prompts) {
    passes_ = PromptPass(now);
    holding_since_.reset();  // What arrives during this pass, or is left over from it, is held afresh.
  } else if (decodes) {
    passes_ = DecodePasses(now);
  }
  due_ = passes_ ? passes_->end() : loaded;
  if (passes_ && loaded) StopAfter(*loaded);
}

void Scheduler::End(Group& group, Seconds now, std::vector<Handover>& handovers) {
  if (passes_->decodes) {
    const double grown = static_cast<double>(passes_->count * std::ssize(group.decoding)) * spec_.tokens_per_pass;
    group.own_tokens += grown;
    group.context += grown;
    group.to_generate -= grown;
    group.cache.KeepIdle(FreeTokens(group));
  }
  while (!group.decoding.empty() && group.decoding.front().last_pass <= decode_passes_) {
    std::ranges::pop_heap(group.decoding, EndsLater);
    EndDecoding(group, group.decoding.back(), now);
    outcomes_[group.decoding.back().request].completed = true;
    group.decoding.pop_back();
    --load_;
  }
  for (; !group.prefilling.empty() && group.prefilling.front().to_prefill <= 0; group.prefilling.pop_front()) {
    const Sequence& sequence = group.prefilling.front();
    const Seconds done = now + passes_->drain;
    Spend(sequence, Delay::kPrefill, done - sequence.since);
    if (group.tier != nullptr) {
      group.tier->cache.Pin(BlocksOf(sequence));
      group.tier->cache.Release(BlocksOf(sequence));
      group.tier->cache.KeepIdle(group.tier->spec.tokens);
    }
    if (spec_.role == Role::kBoth) {
      BeginDecoding(group, sequence, now);
      continue;
    }
    // The decode pool charges the transfer itself; here it only waits for those ahead of it to be sent.
    const Seconds sent = std::max(group.link_free, done);
    group.link_free = sent + spec_.handover(RequestOf(sequence).input) / spec_.handovers_at_once;
    Spend(sequence, Delay::kTransfer, sent - done);
    handovers.push_back({sent, sequence.request});
    Release(group, sequence);
    --load_;
  }
}

std::vector<Handover> Scheduler::Advance() {
  const Seconds now = *due_;
  std::vector<Handover> handovers;
  if (passes_) {
    if (passes_->decodes) decode_passes_ += passes_->count;
    interruption_clock_ += passes_->interruption;
    for (Group& group : groups_) End(group, now, handovers);
    passes_.reset();
  }
  Start(now);
  return handovers;
}

}  // namespace podplan::serving
