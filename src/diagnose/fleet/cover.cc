#include "diagnose/fleet/cover.h"

#include <algorithm>
#include <queue>

#include "base/statistics.h"

namespace podplan::diagnose {
namespace {

void SortUnique(std::vector<int>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

Claim ClaimOn(const std::vector<int>& trials, const Trials& all) {
  // Some of a part's trials are slower still because of other faults, so its own level lies above their median.
  constexpr double kOwnLevel = 0.7;
  Claim claim;
  std::vector<double> speeds;
  double tolerance = 0;
  for (const int index : trials) {
    const Trial& trial = all.trials[index];
    speeds.push_back(trial.speed);
    tolerance = std::max(tolerance, all.tests[trial.test].tolerance);
    if (trial.slow) claim.trials.push_back(index);
  }
  claim.best = std::ranges::max(speeds);
  claim.level = Percentile(speeds, kOwnLevel);
  claim.floor = claim.level - std::max(tolerance * claim.level, 3 * (claim.best - claim.level));
  return claim;
}

void Cover::Offer(int part, std::vector<Claim> claims) {
  claims_[part] = std::move(claims);
  waiting_.push_back(part);
}

void Cover::Take(int part) {
  chosen_.push_back(part);
  for (const Claim& claim : claims_[part]) {
    for (const int trial : claim.trials) explained_[trial].push_back({part, claim.level, claim.floor});
  }
}

void Cover::Insist(int part) {
  if (std::ranges::count(chosen_, part) == 0) Take(part);
  settled_ = chosen_.size();
}

std::vector<int> Cover::Needing(int part, int ignored) const {
  std::vector<int> needing;
  for (const Claim& claim : claims_.at(part)) {
    for (const int trial : claim.trials) {
      const auto suffices = [&](const Explanation& other) {
        return other.part != part && other.part != ignored && claim.best >= other.floor;
      };
      if (std::ranges::none_of(explained_[trial], suffices)) needing.push_back(trial);
    }
  }
  SortUnique(needing);
  return needing;
}

std::vector<int> Cover::Showing(int part) const {
  std::vector<int> showing = Needing(part);
  for (const Claim& claim : claims_.at(part)) {
    for (const int trial : claim.trials) {
      const auto slower = [&](const Explanation& other) { return other.part != part && other.level < claim.floor; };
      if (std::ranges::none_of(explained_[trial], slower)) showing.push_back(trial);
    }
  }
  SortUnique(showing);
  return showing;
}

bool Cover::CouldReplace(int other, int part, const std::vector<int>& needing) const {
  return other != part && WasOffered(other) && std::ranges::includes(Needing(other, part), needing);
}

void Cover::Choose(std::size_t fewest) {
  // A candidate's gain only falls as others are taken, so it is counted again only when it reaches the top.
  using Entry = std::pair<std::size_t, int>;  // The gain, and minus its place among the offers.
  std::priority_queue<Entry> queue;
  for (int place = 0; place < std::ssize(waiting_); ++place) queue.emplace(Needing(waiting_[place]).size(), -place);
  std::vector<bool> taken(claims_.empty() ? 0 : claims_.rbegin()->first + 1);
  for (const int part : chosen_) taken[part] = true;
  while (!queue.empty() && queue.top().first >= fewest) {
    const Entry counted = queue.top();
    queue.pop();
    const int part = waiting_[-counted.second];
    if (taken[part]) continue;
    if (const std::size_t gain = Needing(part).size(); gain < counted.first) {
      queue.emplace(gain, counted.second);
    } else {
      Take(part);
    }
  }
  for (std::size_t at = chosen_.size(); at-- > settled_;) {
    const int part = chosen_[at];
    if (!Needing(part).empty()) continue;
    for (const Claim& claim : claims_[part]) {
      for (const int trial : claim.trials) {
        std::erase_if(explained_[trial], [&](const Explanation& each) { return each.part == part; });
      }
    }
    chosen_.erase(chosen_.begin() + static_cast<std::ptrdiff_t>(at));
  }
  waiting_.clear();
  settled_ = chosen_.size();
}

}  // namespace podplan::diagnose
