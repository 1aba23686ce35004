#include "refit/score.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/statistics.h"

namespace podplan::refit {
namespace {

struct Place {
  std::size_t run = 0;
  std::size_t figure = 0;
};

std::string ErrorCells(const std::vector<fit::MeasuredRun>& runs, const fit::Predictions& predicted,
                       const std::vector<Place>& places) {
  std::vector<double> errors;
  std::vector<double> signed_errors;
  for (const auto [run, figure] : places) {
    signed_errors.push_back(100 * (predicted[run][figure] / runs[run].figures[figure].measured - 1));
    errors.push_back(std::abs(signed_errors.back()));
  }
  return fmt::format(" {:.1f}% | {:.1f}% | {:.1f}% | {:+.1f}% |", Median(errors), Mean(errors), Percentile(errors, 0.9),
                     Median(signed_errors));
}

std::vector<std::string> RowsOfRun(const fit::MeasuredRun& run, const fit::Figure& figure) {
  std::vector<std::string> rows = {""};
  for (const auto& [label, value] : run.labels) rows.push_back(fmt::format("{} {}", label, value));
  if (!run.situation.kind.empty()) rows.push_back("kind " + run.situation.kind);
  if (!figure.part.empty()) rows.push_back(figure.part);
  return rows;
}

}  // namespace

std::string ErrorTable(const std::vector<fit::MeasuredRun>& runs, const fit::Predictions& fitted,
                       const Validation* validation) {
  std::map<std::pair<std::string, std::string>, std::vector<Place>> rows;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (std::size_t index = 0; index < runs[run].figures.size(); ++index) {
      const fit::Figure& figure = runs[run].figures[index];
      std::vector<std::string> names = RowsOfRun(runs[run], figure);
      if (validation && validation->checked.extrapolated[run]) names.emplace_back("extrapolated when left out");
      for (const std::string& name : names) rows[{figure.name, name}].push_back({run, index});
    }
  }
  std::string table =
      fmt::format("| Figure | Of | Cases | Median | Mean | 90th | Bias |{}\n|---|---|--:|--:|--:|--:|--:|{}\n",
                  validation ? " Left out: median | Mean | 90th | Bias | In range |" : "",
                  validation ? "--:|--:|--:|--:|--:|" : "");
  for (const auto& [row, places] : rows) {
    table += fmt::format("| {} | {} | {} |{}", row.first, row.second.empty() ? "all" : row.second, places.size(),
                         ErrorCells(runs, fitted, places));
    if (validation) {
      const auto held =
          std::ranges::count_if(places, [&](Place at) -> bool { return validation->checked.held[at.run][at.figure]; });
      table += fmt::format("{} {:.0f}% |", ErrorCells(runs, validation->left_out.predicted, places),
                           100.0 * static_cast<double>(held) / static_cast<double>(places.size()));
    }
    table += "\n";
  }
  return table;
}

std::string CaseTable(const std::vector<fit::MeasuredRun>& runs, const fit::Predictions& predicted) {
  std::string table;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (std::size_t index = 0; index < runs[run].figures.size(); ++index) {
      const fit::Figure& figure = runs[run].figures[index];
      table +=
          fmt::format("{}\t{:.6g}\t{:.6g}\t{}", figure.name, figure.measured, predicted[run][index], runs[run].where);
      for (const auto& [label, value] : runs[run].labels) table += "\t" + value;
      table += "\n";
    }
  }
  return table;
}

}  // namespace podplan::refit
