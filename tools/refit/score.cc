#include "refit/score.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace podplan::refit {
namespace {

using Indices = std::vector<std::size_t>;

double Percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size()))];
}

std::string ErrorCells(const Problem& problem, const std::vector<double>& predicted, const Indices& chosen) {
  std::vector<double> errors;
  std::vector<double> signed_errors;
  for (const std::size_t i : chosen) {
    signed_errors.push_back(100 * (predicted[i] / problem.cases[i].measured - 1));
    errors.push_back(std::abs(signed_errors.back()));
  }
  const double mean = std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(errors.size());
  return fmt::format(" {:.1f}% | {:.1f}% | {:.1f}% | {:+.1f}% |", Percentile(errors, 0.5), mean,
                     Percentile(errors, 0.9), Percentile(signed_errors, 0.5));
}

std::vector<bool> InsideRange(const Problem& problem, const LeftOut& left_out) {
  std::map<int, std::map<std::string, evidence::Spread>> ranges;
  std::vector<bool> inside;
  for (std::size_t i = 0; i < problem.cases.size(); ++i) {
    const int fold = left_out.fold[i];
    if (!ranges.contains(fold)) ranges[fold] = Ranges(problem, left_out, fold);
    const evidence::Spread range = ranges[fold][problem.cases[i].metric];
    const double ratio = problem.cases[i].measured / left_out.predicted[i];
    inside.push_back(ratio >= range.low && ratio <= range.high);
  }
  return inside;
}

}  // namespace

std::map<std::string, evidence::Spread> Ranges(const Problem& problem, const LeftOut& left_out, int without) {
  std::map<std::string, std::vector<double>> ratios;
  for (std::size_t i = 0; i < problem.cases.size(); ++i) {
    const Case& one = problem.cases[i];
    if (left_out.fold[i] != without) ratios[one.metric].push_back(one.measured / left_out.predicted[i]);
  }
  std::map<std::string, evidence::Spread> ranges;
  for (const auto& [metric, all] : ratios) {
    ranges[metric] = {std::min(1.0, Percentile(all, 0.1)), std::max(1.0, Percentile(all, 0.9))};
  }
  return ranges;
}

std::string ErrorTable(const Problem& problem, const std::vector<double>& fitted,
                       const std::optional<LeftOut>& left_out) {
  std::map<std::pair<std::string, std::string>, Indices> rows;
  for (std::size_t i = 0; i < problem.cases.size(); ++i) {
    const Case& one = problem.cases[i];
    rows[{one.metric, ""}].push_back(i);
    for (const auto& [label, value] : one.labels) rows[{one.metric, fmt::format("{} {}", label, value)}].push_back(i);
  }
  const std::vector<bool> inside = left_out ? InsideRange(problem, *left_out) : std::vector<bool>();
  std::string table = fmt::format(
      "| Metric | Of | Cases | Median | Mean | 90th | Bias |{}\n|---|---|--:|--:|--:|--:|--:|{}\n",
      left_out ? " Left out: median | Mean | 90th | Bias | In range |" : "", left_out ? "--:|--:|--:|--:|--:|" : "");
  for (const auto& [row, chosen] : rows) {
    table += fmt::format("| {} | {} | {} |{}", row.first, row.second.empty() ? "all" : row.second, chosen.size(),
                         ErrorCells(problem, fitted, chosen));
    if (left_out) {
      const auto held = std::ranges::count_if(chosen, [&](std::size_t i) { return inside[i]; });
      table += fmt::format("{} {:.0f}% |", ErrorCells(problem, left_out->predicted, chosen),
                           100.0 * static_cast<double>(held) / static_cast<double>(chosen.size()));
    }
    table += "\n";
  }
  return table;
}

}  // namespace podplan::refit
