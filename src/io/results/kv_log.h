// The KV capacity that an engine logs as it starts.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/results/recorded_run.h"

namespace podplan::io {

class LoggedKv {
 public:
  // An RE2 pattern that is found in every line that Read knows.
  static constexpr std::string_view kCue =
      "KV cache memory:|KV cache size:|Cache is allocated|KV cache allocated|max_total_num_tokens=|in paged KV cache";

  // Returns whether the line gave any.
  bool Read(std::string_view line);

  // Where `job` has none.
  void AddTo(RecordedJob& job) const;

 private:
  void AddPool(std::string_view prefix, double gib);

  double gib_ = 0;  // On one GPU. SGLang prints GB for GiB.
  double tokens_ = 0;
  std::optional<std::string> rank_;  // Whose pools are summed.
};

}  // namespace podplan::io
