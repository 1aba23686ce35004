// What errors and symptoms point to, as data/nccl/troubleshooting.yaml has it, and how a log ranks the causes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"

namespace podplan::diagnose {

struct Finding;
struct Run;

// What to do next. All of it may be missing.
struct Check {
  std::string advice;
  std::string command;
  std::optional<std::string> rerun;  // Settings to run the test again with, in place of a command.
};

// Holds if any one of its items does. An item is a list of conditions, parted by spaces, that must all hold.
using Conditions = std::vector<std::string>;

struct Cause {
  std::string text;
  Conditions only;   // Empty for a cause that is always possible.
  Conditions first;  // Moves it ahead of the others.
  Check check;       // Used if this cause leads.
};

struct Explanation {
  std::vector<Cause> causes;
  Check check;
};

// From the most telling to the least: one rank's error sets off others.
enum class Role { kRoot, kMayFollow, kFollows, kAdvisory, kHarmless };
inline constexpr EnumNames<Role, 5> kRoles{"role", {"root", "may_follow", "follows", "advisory", "harmless"}};

struct KnownError : Explanation {
  std::string meaning;  // A clause.
  std::string code = "test_error";
  Role role = Role::kRoot;
  bool vague = false;  // Many causes end in it, so those that the log shows outright come before its own.
};

struct Troubleshooting {
  std::vector<Cause> shown;  // Faults that a log shows outright, whatever error follows.
  std::vector<KnownError> errors;
  std::map<std::string, Explanation, std::less<>> symptoms;
};

// A condition is a circumstance ("roce"), a setting ("NCCL_ALGO", "NCCL_ALGO=Ring") or a version ("nccl<2.21"), with a
// leading '!' for its opposite. An unknown one is a bug, and throws std::logic_error.
bool Holds(std::string_view condition, const Run& run);

// Adds to the finding the causes of its error or symptom that fit the run, likeliest first, and the next step.
void Explain(const Run& run, const Troubleshooting& troubleshooting, Finding& finding);

}  // namespace podplan::diagnose
