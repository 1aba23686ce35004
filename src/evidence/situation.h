// What a prediction is about, in the terms in which it is compared with measured runs.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/format.h"

namespace podplan::evidence {

// How far past the runs a figure may lie and still count as measured.
inline constexpr double kSizeSlack = 2;    // A size of the job, with which times change smoothly.
inline constexpr double kRateSlack = 1.1;  // A rate of the hardware. Data sheets of one part differ by this much.

struct Situation {
  struct Extent {
    std::string name;  // A noun phrase that "of" and the value can follow: "a context".
    double value = 0;
    double slack = kSizeSlack;
    std::string scope;  // If any runs share it, as those on one generation of GPU do, only they are compared.
    std::string (*format)(double) = FormatNumber;
    bool small_is_safe = false;
  };

  // Predictions of one kind err alike, so they share a range. "vllm.experts" falls back on "vllm" where it has too few
  // runs, and that on all runs.
  std::string kind;
  std::vector<std::string> traits;  // Noun phrases: "pipeline stages". Each is measured if some run had it.
  std::vector<Extent> extents;      // Each is measured if the runs lie on both sides of it, within its slack.
  std::vector<std::string> doubts;  // What the inputs themselves declare unmeasured, whatever the runs were.

  void Has(std::string trait) { traits.push_back(std::move(trait)); }
  void Has(bool applies, std::string trait) {
    if (applies) Has(std::move(trait));
  }

  // `size` is positive.
  void Measure(std::string name, double size, std::string (*format)(double) = FormatNumber) {
    extents.push_back({.name = std::move(name), .value = size, .format = format});
  }

  // For a size that brings nothing new by being smaller than in any run, as a context does not.
  void MeasureUpTo(std::string name, double size, std::string scope = {}) {
    extents.push_back({.name = std::move(name), .value = size, .scope = std::move(scope), .small_is_safe = true});
  }

  template <typename Tag>
  void MeasureRate(std::string name, Quantity<Tag> rate, std::string scope) {
    extents.push_back({std::move(name), rate.value(), kRateSlack, std::move(scope),
                       [](double value) { return Format(Quantity<Tag>(value)); }});
  }
};

}  // namespace podplan::evidence
