#include "base/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace podplan {
namespace {

constexpr std::size_t kLongestCompared = 200;
constexpr std::size_t kMostListed = 20;

// Insertions, deletions, replacements and swaps of neighbouring letters.
std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(edits[0].begin(), edits[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    edits[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      edits[i][j] = std::min({replaced, edits[i - 1][j] + 1, edits[i][j - 1] + 1});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

// Edits, except that typing part of a name ("h100" for "hgx-h100") counts as little more than one.
double Distance(const std::string& typed, const std::string& name) {
  const auto edits = static_cast<double>(EditDistance(typed, name));
  return typed.size() >= 3 && name.find(typed) != std::string::npos ? std::min(edits, 1 + edits / 100) : edits;
}

}  // namespace

std::string Folded(std::string_view name) {
  std::string folded = Lower(Normalize(Trim(name).substr(0, kLongestCompared)));
  std::erase_if(folded, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return folded;
}

std::string Suggest(std::string_view typed, const std::vector<std::string>& known) {
  if (known.empty()) return "";
  const std::string folded = Folded(typed);
  const auto distance = [&](const std::string& name) { return Distance(folded, Folded(name)); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= 1 + static_cast<double>(folded.size()) / 4) {
    return fmt::format("Did you mean {}?", Quoted(nearest));
  }
  if (known.size() <= kMostListed) return fmt::format("Choose from {}.", Join(known, ", "));
  return fmt::format("The nearest is {}.", Quoted(nearest));
}

std::size_t IndexOfName(std::string_view typed, const std::vector<std::string>& known, std::string_view where,
                        std::string_view noun, std::span<const Alias> aliases) {
  std::string wanted = Folded(typed);
  const auto alias = std::ranges::find(aliases, wanted, [](const Alias& other) { return Folded(other.typed); });
  if (alias != aliases.end()) wanted = Folded(alias->name);
  const auto found = std::ranges::find(known, wanted, Folded);
  if (found == known.end()) {
    throw InputError(where, fmt::format("unknown {} {}", noun, Quoted(typed)), Suggest(typed, known));
  }
  return static_cast<std::size_t>(found - known.begin());
}

}  // namespace podplan
