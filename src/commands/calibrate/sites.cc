#include "commands/calibrate/sites.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/calibration.h"
#include "io/data.h"
#include "io/system/system_file.h"

namespace podplan::commands {
namespace {

// Each is fitted again whenever the file is calibrated, and read whenever it is used.
constexpr std::size_t kMostSiteRuns = 1000;

SiteFit& FitFor(const std::string& software, std::vector<SiteFit>& fits) {
  const auto found = std::ranges::find(fits, software, [](const SiteFit& fit) { return fit.site.software; });
  return found != fits.end() ? *found : fits.emplace_back(SiteFit{.site = {.software = software}});
}

std::string SoftwareOf(const RunWithJob& run) {
  if (const auto* served = std::get_if<explain::ServingCase>(&run.job))
    return std::string(serving::kEngines[served->question.job.engine]);
  return std::string(training::kFrameworks[std::get<explain::TrainingCase>(run.job).question.job.framework]);
}

evidence::Site::Run KeptRun(const RunWithJob& run, const explain::JudgedRun& judged, const fit::SitePriors& priors) {
  evidence::Site::Run kept{"--model " + run.model->key};
  for (auto [flag, value] : run.flags) {
    std::erase(value, ' ');
    kept.flags += fmt::format(" --{} {}", flag, value);
  }
  for (const explain::Check& check : judged.checks) {
    const std::string figure(explain::kMetrics[check.metric]);
    // Throughput follows from the latencies, so it counts only where they are missing.
    const bool repeats = check.metric == explain::Metric::kThroughput && kept.figures.contains("tpot_s");
    if (priors.figures.contains(figure) && !repeats) kept.figures[figure] = fit::Rounded(check.measured);
  }
  return kept;
}

TypedOptions OptionsOf(const evidence::Site::Run& run, const std::string& where) {
  const std::vector<std::string_view> words = Split(run.flags, ' ');
  TypedOptions options;
  for (std::size_t word = 0; word < words.size(); word += 2) {
    if (!words[word].starts_with("--") || word + 1 == words.size())
      throw InputError(where, "has flags that are not pairs of --name and value");
    options.emplace_back(words[word].substr(2), words[word + 1]);
  }
  return options;
}

void Refit(SiteFit& fit, const std::string& system_text, const Context& context) {
  evidence::Site& site = fit.site;
  const std::string family = io::FamilyOf(site.software, "--system");
  if (site.runs.size() > kMostSiteRuns) {
    throw InputError(
        "--logs",
        fmt::format("{} of {} are past the limit of {} in one file",
                    Counted(static_cast<double>(site.runs.size()), "run"), site.software, FormatNumber(kMostSiteRuns)),
        "A few runs of each model are enough");
  }
  io::MemoryFiles files;
  files.Write("system.yaml", system_text);
  for (const auto& [name, text] : site.models) files.Write(name, text);
  const Predictor& predictor = family == "serving" ? ServingPredictor() : TrainingPredictor();
  std::vector<fit::MeasuredRun> runs;
  for (const evidence::Site::Run& run : site.runs) {
    if (context.progress)
      context.progress("Fitting " + site.software,
                       static_cast<double>(runs.size()) / static_cast<double>(site.runs.size()));
    TypedOptions options = OptionsOf(run, "sites." + site.software);
    options.emplace_back("system", "system.yaml");
    std::vector<fit::Figure> figures;
    for (const auto& [name, measured] : run.figures) figures.push_back({name, measured});
    runs.push_back(
        predictor.run({predictor.command, options}, {.files = files, .warn = context.warn}, std::move(figures)));
  }
  const fit::FittedSite fitted = fit::FitSite(runs, io::Calibration(family), io::SitePriors(family));
  site.factors = fitted.site.factors;
  site.envelope = fitted.site.envelope;
  site.ranges = fitted.site.ranges;
  fit.stop = fitted.stop;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (std::size_t index = 0; index < runs[run].figures.size(); ++index) {
      const fit::Figure& figure = runs[run].figures[index];
      fit.residuals.push_back({run < fit.sources.size() ? fit.sources[run] : "kept from before", figure.name,
                               figure.measured, fitted.before[run][index], fitted.after[run][index]});
    }
  }
}

// Returns whether it was new.
bool AddRun(const evidence::Site::Run& run, evidence::Site& site) {
  if (std::ranges::count(site.runs, run) > 0) return false;
  site.runs.push_back(run);
  return true;
}

}  // namespace

std::vector<SiteFit> Learnable(const std::vector<RunWithJob>& runs, const std::vector<ExplainedSweep>& sweeps,
                               bool keep_faulty, Models& models, std::vector<SkippedRun>& skipped) {
  std::vector<SiteFit> fits;
  for (const RunWithJob& run : runs) {
    if (!run.place) {
      skipped.push_back({run.recorded.Where(), run.missing.empty()
                                                   ? "podplan cannot predict it (" + run.obstacle + ")"
                                                   : "the files do not give " + Join(run.missing, ", ")});
      continue;
    }
    const explain::JudgedRun& judged = sweeps[run.place->sweep].explanation.runs[run.place->index];
    if (!judged.fault.empty() && !keep_faulty) {
      skipped.push_back({run.recorded.Where(), judged.fault + " (--keep-faulty learns from it all the same)"});
      continue;
    }
    SiteFit& fit = FitFor(SoftwareOf(run), fits);
    if (AddRun(KeptRun(run, judged, io::SitePriors(run.serves() ? "serving" : "training")), fit.site))
      fit.sources.push_back(run.recorded.Where());
    if (models.files().IsFile(run.model->key))
      fit.site.models[run.model->key] = models.files().all().at(run.model->key);
  }
  return fits;
}

std::vector<SiteFit> FitSites(std::vector<SiteFit> fits, const std::vector<hardware::Sites>& held,
                              hardware::System system, const Context& context) {
  for (const hardware::Sites& sites : held) {
    for (const auto& [software, earlier] : sites) {
      if (earlier->runs.empty()) continue;  // Factors that the user wrote by hand.
      evidence::Site& site = FitFor(software, fits).site;
      for (const evidence::Site::Run& run : earlier->runs) AddRun(run, site);
      site.models.insert(earlier->models.begin(), earlier->models.end());
    }
  }
  system.sites.clear();
  system.fabric.reset();  // Its rates are in the levels.
  const std::string system_text = io::WriteSystem(system);
  for (SiteFit& fit : fits) Refit(fit, system_text, context);
  return fits;
}

}  // namespace podplan::commands
