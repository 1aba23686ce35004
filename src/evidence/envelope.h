// The situations that a set of runs covered, and how far another lies outside them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "evidence/situation.h"

namespace podplan::evidence {

struct Interval {
  double least = 0;
  double most = 0;
};

struct Envelope {
  std::set<std::string> traits;
  std::map<std::string, std::map<std::string, Interval>> extents;  // By name, then scope. The scope "" spans all.

  void Add(const Situation& situation);
};

// One way in which a situation lies outside an envelope.
struct Gap {
  std::string subject;  // The trait, or the name of the extent.
  std::string phrase;   // "pipeline stages", "a context of 131,064 (measured up to 9,216)".
  double distance = 1;  // 1 for a trait, and for an extent eight times past the runs.
};

// An extent that no run recorded is no gap: a trait says what those runs lacked.
std::vector<Gap> GapsOf(const Situation& situation, const Envelope& envelope);

// Gaps are taken to cause independent errors, so they add in quadrature.
double Distance(const std::vector<Gap>& gaps);

}  // namespace podplan::evidence
