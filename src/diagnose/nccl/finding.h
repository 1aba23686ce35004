#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "diagnose/nccl/run.h"

namespace podplan::diagnose {

// From best to worst, so that a run takes the std::max of what its findings say.
enum class Verdict { kHealthy, kUnknown, kDegraded, kFailed };
inline constexpr EnumNames<Verdict, 4> kVerdicts{"verdict", {"healthy", "unknown", "degraded", "failed"}};

struct Finding {
  std::string_view code;                // Stable: scripts match on it.
  Verdict verdict = Verdict::kHealthy;  // The best that a run with this finding can be: kHealthy for a mere note.
  std::string summary;
  std::vector<Evidence> evidence;
  std::vector<std::string> causes;  // Likeliest first.
  std::string advice;               // What `command` will tell, or what to do without one.
  std::string command;
  std::optional<Bytes> size;  // Where on the curve it lies.

  // What Explain() looks its causes up by.
  const KnownError* error = nullptr;
  std::string_view symptom;
  bool stopped_the_run = false;

  bool note() const { return verdict == Verdict::kHealthy; }
  std::string_view severity() const { return note() ? "note" : kVerdicts[verdict]; }
  bool fault() const { return verdict >= Verdict::kDegraded; }
};

void SortWorstFirst(std::vector<Finding>& findings);

// "a, b, c and 5 more"
std::string Abridged(const std::vector<std::string>& names);

// The first line of each of those kinds that the run has.
std::vector<Evidence> Seen(const Run& run, std::initializer_list<Clue> clues);

// A row as evidence: "64 MiB took 3.5 ms, 19.1 GB/s busbw".
Evidence RowEvidence(const Run& run, const Point& point);

// The run's test with NCCL's debug output on, for the user's launcher. `settings` go before it: "NCCL_ALGO=Ring".
std::string RerunCommand(const Run& run, std::string_view settings = {});

}  // namespace podplan::diagnose
