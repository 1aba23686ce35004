#include "serving/replay/prefix_cache.h"

#include <algorithm>

namespace podplan::serving {

int PrefixCache::Cached(const PromptBlocks& prompt) const {
  const auto end = std::ranges::partition_point(prompt.keys, [&](std::uint64_t key) { return Has(key); });
  return prompt.TokensIn(static_cast<std::size_t>(end - prompt.keys.begin()));
}

int PrefixCache::Pinned(const PromptBlocks& prompt) const {
  const auto end = std::ranges::partition_point(prompt.keys, [&](std::uint64_t key) {
    const auto found = blocks_.find(key);
    return found != blocks_.end() && found->second.users > 0;
  });
  return prompt.TokensIn(static_cast<std::size_t>(end - prompt.keys.begin()));
}

void PrefixCache::Pin(const PromptBlocks& prompt) {
  for (std::size_t index = 0; index < prompt.keys.size(); ++index) {
    const std::uint64_t key = prompt.keys[index];
    const auto [place, added] = blocks_.try_emplace(key, Block{.key = key, .tokens = prompt.TokensOf(index)});
    Block& block = place->second;
    if (block.users++ > 0) continue;
    if (!added) LeaveIdle(block);
    pinned_tokens_ += block.tokens;
  }
}

// From the end, so that a prompt's last blocks are the first to go.
void PrefixCache::Release(const PromptBlocks& prompt) {
  for (std::size_t index = prompt.keys.size(); index-- > 0;) {
    Block& block = blocks_.at(prompt.keys[index]);
    if (--block.users > 0) continue;
    pinned_tokens_ -= block.tokens;
    JoinIdle(block);
  }
}

void PrefixCache::KeepIdle(double tokens) {
  while (oldest_ != nullptr && idle_tokens_ > tokens) {
    const std::uint64_t key = oldest_->key;
    LeaveIdle(*oldest_);
    blocks_.erase(key);
  }
}

void PrefixCache::LeaveIdle(Block& block) {
  (block.older != nullptr ? block.older->newer : oldest_) = block.newer;
  (block.newer != nullptr ? block.newer->older : newest_) = block.older;
  idle_tokens_ -= block.tokens;
}

void PrefixCache::JoinIdle(Block& block) {
  block.older = newest_;
  block.newer = nullptr;
  (newest_ != nullptr ? newest_->newer : oldest_) = &block;
  newest_ = &block;
  idle_tokens_ += block.tokens;
}

}  // namespace podplan::serving
