#include "commands/number_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace podplan::commands {
namespace {

// The number, if `piece` is at most three digits.
std::optional<int> DigitGroup(std::string_view piece) {
  if (piece.empty() || piece.size() > 3 || piece.find_first_not_of("0123456789") != piece.npos) return std::nullopt;
  int number = 0;
  std::from_chars(piece.data(), piece.data() + piece.size(), number);
  return number;
}

// The counts that people choose have no prime factor above 5: 384 and 16,384, but not 64,256.
bool IsRoundCount(int count) {
  for (const int prime : {2, 3, 5}) {
    while (count > 1 && count % prime == 0) count /= prime;
  }
  return count <= 1;
}

bool MayBeOneNumber(std::string_view first, std::string_view second, double most) {
  const auto thousands = DigitGroup(first);
  const auto units = DigitGroup(second);
  if (!thousands || !units || second.size() != 3 || *thousands == 0) return false;
  const int joined = *thousands * 1000 + *units;
  const bool like_a_list = IsRoundCount(*thousands) && IsRoundCount(*units) && !(*thousands < 10 && *units % 100 == 0);
  return joined <= most && (IsRoundCount(joined) || !like_a_list);
}

}  // namespace

std::vector<std::string_view> SplitNumberList(std::string_view text, double most, std::string_view where) {
  std::vector<std::string_view> pieces = Split(text, ',');
  const auto after_first = [&](auto test) { return std::count_if(pieces.begin() + 1, pieces.end(), test); };
  // Nobody writes a list's value as 024.
  const auto padded =
      after_first([](auto piece) { return piece.size() >= 3 && piece[0] == '0' && DigitGroup(piece.substr(0, 3)); });
  const auto groups = after_first([](auto piece) { return piece.size() == 3 && DigitGroup(piece); });
  if (padded > 0 && groups + 1 == std::ssize(pieces) && DigitGroup(pieces[0])) return {text};

  const bool long_and_rising = pieces.size() > 2 && std::ranges::is_sorted(pieces, {}, [](auto piece) {
                                 return std::pair(piece.size(), piece);
                               });
  const auto joinable = [&](auto first, auto second) { return MayBeOneNumber(first, second, most); };
  if (padded > 0 || (!long_and_rising && std::ranges::adjacent_find(pieces, joinable) != pieces.end())) {
    throw InputError(where, fmt::format("a comma in {} may separate thousands or values", Quoted(text)),
                     "Write one number without a comma, or put a space after each comma of a quoted list");
  }
  return pieces;
}

}  // namespace podplan::commands
