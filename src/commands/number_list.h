#pragma once

#include <string_view>
#include <vector>

namespace podplan::commands {

// Cuts a typed list of numbers at its commas, but not at a thousands separator: "64,256" is two numbers and "131,072"
// one. Throws InputError at `where` for "16,384", which could be either. No value exceeds `most`.
std::vector<std::string_view> SplitNumberList(std::string_view text, double most, std::string_view where);

}  // namespace podplan::commands
