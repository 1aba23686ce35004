// What a run is compared with: a system's model, or earlier runs that were known to be good.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "collective/communicator.h"
#include "collective/situation.h"
#include "diagnose/nccl/run.h"
#include "evidence/basis.h"
#include "evidence/constants.h"
#include "hardware/system.h"

namespace podplan::diagnose {

struct Expectation {
  std::string name;  // "hgx-h100", or the baseline's file.
  std::string test;
  evidence::Basis basis = evidence::Basis::kMeasured;
  collective::Spreads spreads;
  std::function<std::optional<Seconds>(Bytes)> time;  // Empty where a baseline has no rows.
  const hardware::System* system = nullptr;           // Null for a baseline.
  std::function<Seconds(Bytes)> ring_time;            // Of a system, if NCCL could run only rings; otherwise `time`.
  std::set<std::string_view> accepted;                // Codes of the slow paths that the baseline took too.
  const Run* baseline = nullptr;                      // One of its runs.
};

class Reference {
 public:
  // Either may be missing. `constants` are those of data/calibration/collective.json. Void baselines are ignored.
  Reference(const std::vector<Run>& baselines, std::optional<hardware::System> system,
            const evidence::Constants* constants);

  struct Match {
    std::vector<Expectation> expectations;  // One for each collective that the run may be.
    std::string obstacle;                   // If there are none though there is a reference: why, as a sentence.
  };

  bool has_system() const { return system_.has_value(); }

  // By the baselines of the same collective, ranks and nodes, and failing those by the system. The result points into
  // this object.
  Match For(const Run& run) const;

 private:
  struct Baseline {
    std::string file;
    std::map<Bytes, std::vector<double>> times;
    std::set<std::string_view> accepted;
    Run first;
    std::vector<Point> curve;  // The median of the runs at each size.
  };
  using Shape = std::tuple<std::string, int, int>;  // The test, and the ranks and nodes, which are 0 if unknown.

  std::optional<Expectation> FromBaseline(const Run& run, const std::string& test) const;
  Match FromSystem(const Run& run) const;

  const collective::Communicator& CommunicatorFor(const hardware::System& system, collective::Group group) const;

  std::map<Shape, Baseline> baselines_;
  std::optional<hardware::System> system_;
  std::optional<hardware::System> unlinked_;  // The same where NVLink joins hosts, for runs that were kept off it.
  const evidence::Constants* constants_;
  // Most runs of a large pile have one of a few shapes.
  mutable std::map<std::tuple<const hardware::System*, int, int, int>, collective::Communicator> communicators_;
};

}  // namespace podplan::diagnose
