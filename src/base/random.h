// Seeded chance that gives the same result with every standard library, which <random>'s distributions do not.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

namespace podplan {

// Folds `value` into a hash, with the finaliser of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014).
constexpr std::uint64_t Mix(std::uint64_t hash, std::uint64_t value) {
  hash += (value + 1) * 0x9e3779b97f4a7c15;
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
  return hash ^ (hash >> 31);
}

template <typename T>
void Shuffle(std::vector<T>& items, std::uint64_t seed) {
  for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[Mix(seed, left) % left]);
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(Mix(0, seed)) {}

  // From 0 to count - 1.
  std::uint64_t Below(std::uint64_t count) { return Next() % count; }

  // Between 0 and 1, and never either.
  double Uniform() { return (static_cast<double>(Next() >> 12) + 0.5) * 0x1p-52; }

  // With a mean of 1.
  double Exponential() { return -std::log(Uniform()); }

  // With a mean of 0 and a deviation of 1, by Box and Muller's transform.
  double Normal() {
    const double radius = std::sqrt(2 * Exponential());
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

 private:
  std::uint64_t Next() { return Mix(seed_, drawn_++); }

  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace podplan
