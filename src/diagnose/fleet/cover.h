// Picks few parts whose failed duties take in every slow trial. A trial runs at the pace of the slowest part that it
// crosses, so one that is already explained calls for another part only if that part is clearly slower.
#pragma once

#include <map>
#include <vector>

#include "diagnose/fleet/trial.h"

namespace podplan::diagnose {

// Slow trials that one part may be to blame for.
struct Claim {
  std::vector<int> trials;
  double best = 0;   // The speed of the fastest trial that the part had in that duty, which it must be capable of.
  double level = 0;  // Its usual speed there.
  double floor = 0;  // The least speed that would pass for the same fault.
};

// `trials` is not empty.
Claim ClaimOn(const std::vector<int>& trials, const Trials& all);

class Cover {
 public:
  explicit Cover(std::size_t trials) : explained_(trials) {}

  // Of candidates that explain as many trials, the one offered first is taken.
  void Offer(int part, std::vector<Claim> claims);

  // Takes the part whether or not any trial needs it.
  void Insist(int part);

  // Takes candidates while one explains at least `fewest` more trials, then drops those that the others made needless.
  void Choose(std::size_t fewest);

  const std::vector<int>& chosen() const { return chosen_; }
  bool Explained(int trial) const { return !explained_[trial].empty(); }
  bool WasOffered(int part) const { return claims_.contains(part); }

  // The trials that need the part, given the others that are chosen.
  std::vector<int> Needing(int part, int ignored = -1) const;

  // The trials in which a chosen part is the slowest, or about as slow as any.
  std::vector<int> Showing(int part) const;

  // Whether `other` would do in place of the chosen `part`.
  bool CouldReplace(int other, int part, const std::vector<int>& needing) const;

 private:
  struct Explanation {
    int part = 0;
    double level = 0;
    double floor = 0;
  };

  void Take(int part);

  std::map<int, std::vector<Claim>> claims_;
  std::vector<int> waiting_;
  std::vector<int> chosen_;
  std::size_t settled_ = 0;  // So many of the chosen stay, whatever comes.
  std::vector<std::vector<Explanation>> explained_;
};

}  // namespace podplan::diagnose
