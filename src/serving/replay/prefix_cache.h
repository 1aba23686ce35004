// The blocks of prompts whose KV is kept. Those in use are pinned; the rest stay until they are the least recently
// used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "serving/replay/trace.h"

namespace podplan::serving {

class PrefixCache {
 public:
  PrefixCache() = default;
  PrefixCache(PrefixCache&&) = default;  // Its blocks point at each other, so it cannot be copied.
  PrefixCache& operator=(PrefixCache&&) = default;

  // A block is never evicted before those that follow it, so this also says that it has all before `key`.
  bool Has(std::uint64_t key) const { return blocks_.contains(key); }

  // How many leading tokens of `prompt` it has, and how many of those some request has pinned.
  int Cached(const PromptBlocks& prompt) const;
  int Pinned(const PromptBlocks& prompt) const;

  // Adds the blocks that it lacks. Each Pin is matched by a Release.
  void Pin(const PromptBlocks& prompt);
  void Release(const PromptBlocks& prompt);

  // Evicts until the blocks that nobody uses hold at most `tokens`.
  void KeepIdle(double tokens);

  double pinned_tokens() const { return pinned_tokens_; }

 private:
  struct Block {
    std::uint64_t key = 0;
    int tokens = 0;
    int users = 0;
    Block* older = nullptr;  // Among the idle ones.
    Block* newer = nullptr;
  };

  void LeaveIdle(Block& block);
  void JoinIdle(Block& block);

  std::unordered_map<std::uint64_t, Block> blocks_;
  Block* oldest_ = nullptr;
  Block* newest_ = nullptr;
  double pinned_tokens_ = 0;
  double idle_tokens_ = 0;
};

}  // namespace podplan::serving
