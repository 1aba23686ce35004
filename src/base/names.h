// Names that users type: the spelling of enumerations, and suggestions for misspellings.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace podplan {

// Another spelling of a name, such as an engine's or a datasheet's.
struct Alias {
  std::string_view typed;
  std::string_view name;
};

// What is compared of a name: it in lower case, without spaces, '-' and '_'.
std::string Folded(std::string_view name);

// "Did you mean 'x'?" for a near miss, otherwise the choices if they are few, otherwise the nearest.
std::string Suggest(std::string_view typed, const std::vector<std::string>& known);

// The position of `typed` in `known`, both folded. Throws InputError with a suggestion; `noun` says what was being
// named.
std::size_t IndexOfName(std::string_view typed, const std::vector<std::string>& known, std::string_view where,
                        std::string_view noun, std::span<const Alias> aliases = {});

// The names of an enumeration whose values count from zero, in order.
template <typename Enum, std::size_t kCount>
struct EnumNames {
  std::string_view noun;
  std::array<std::string_view, kCount> names;
  std::span<const Alias> aliases = {};

  constexpr std::string_view operator[](Enum value) const { return names[static_cast<std::size_t>(value)]; }
  std::vector<std::string> All() const { return {names.begin(), names.end()}; }
  Enum Parse(std::string_view typed, std::string_view where) const {
    return static_cast<Enum>(IndexOfName(typed, All(), where, noun, aliases));
  }
};

}  // namespace podplan
