// Speculative decoding: a cheap draft proposes tokens, and one wider pass of the model checks them all.
#pragma once

#include <optional>

#include "base/names.h"

namespace podplan::serving {

enum class Drafter { kNone, kMtp, kEagle, kNgram };
inline constexpr Alias kDrafterAliases[] = {{"nextn", "mtp"}, {"eagle3", "eagle"}};
inline constexpr EnumNames<Drafter, 4> kDrafters{"method", {"none", "mtp", "eagle", "ngram"}, kDrafterAliases};

struct Speculation {
  Drafter method = Drafter::kNone;
  int draft_tokens = 0;              // For each sequence and pass; 0 without a method.
  std::optional<double> acceptance;  // The user's own figure for TokensPerPass.

  bool on() const { return draft_tokens > 0; }

  // The acceptance length: the mean tokens that a verifying pass yields, the model's own included. Unless the user gave
  // it, `yield` of the published drafts are accepted.
  double TokensPerPass(double yield) const;
};

}  // namespace podplan::serving
