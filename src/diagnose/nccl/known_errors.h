// Errors whose wording points to their cause.
#pragma once

#include <array>
#include <string_view>

namespace podplan::diagnose {

// Unused places in the arrays are empty.
struct KnownError {
  std::array<std::string_view, 4> signs;  // Any one of them, in an NCCL WARN line or the test's own error.
  std::string_view meaning;               // A clause.
  std::array<std::string_view, 3> causes;
  std::string_view advice;
  std::string_view command;
  std::string_view code = "test_error";
};

// Null if the line shows none. Of two results, the lower address says more: one error sets off others.
const KnownError* KnownErrorIn(std::string_view line);

}  // namespace podplan::diagnose
