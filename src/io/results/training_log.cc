// The logs of Megatron-LM, NeMo, MLPerf and torchtitan.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/names.h"
#include "io/results/log_reader.h"
#include "io/results/step_series.h"
#include "io/results/training_settings.h"

namespace podplan::io {
namespace {

// Where a log has the step lines of several, the first of these is used.
enum class StepForm { kMlperf, kMegatron, kNemo, kTorchtitan, kMlperfThroughput };
constexpr EnumNames<StepForm, 5> kStepForms{"form", {"MLPerf", "Megatron-LM", "NeMo", "torchtitan", "MLPerf"}};

// Past these, a figure is no measurement.
constexpr double kQuickestStep = 1e-9;
constexpr double kSlowestStep = 1e9;

bool Contains(std::string_view line, std::string_view text) { return TextAfter(line, text).has_value(); }

// Megatron's "[2026-05-21 21:24:06.988416] iteration", in seconds. Its step times leave out saving and evaluation.
std::optional<double> ClockOf(std::string_view line) {
  constexpr std::size_t kWholeSeconds = std::string_view("2026-05-21 21:24:06").size();
  const std::string_view before = line.substr(0, line.find("] iteration"));
  const std::string_view stamp = before.substr(before.rfind('[') + 1);
  if (before.size() == line.size() || stamp.size() < kWholeSeconds) return std::nullopt;
  const auto field = [&](std::size_t at, std::size_t size) {
    return static_cast<int>(std::clamp(PrintedNumber(stamp.substr(at, size)).value_or(0), 0.0, 9999.0));
  };
  const std::chrono::year_month_day date = std::chrono::year(field(0, 4)) / field(5, 2) / field(8, 2);
  const std::optional<double> second = PrintedNumber(stamp.substr(17));
  if (!date.ok() || !second) return std::nullopt;
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  return ((days * 24 + field(11, 2)) * 60 + field(14, 2)) * 60 + *second;
}

// What is known of one run so far.
struct LoggedTraining {
  std::int64_t line = 0;  // Of its first step; 0 before that.
  Settings settings;
  std::array<StepSeries, kStepForms.names.size()> steps;
  std::optional<double> batch;       // As the step lines give it.
  std::optional<double> gpu_tokens;  // In a step, where a patched Megatron logs tokens/sec/GPU.
  std::optional<Bytes> memory;
  std::optional<Seconds> data_wait;
  double unnumbered = 0;  // MLPerf's steps so far.
  int saves = 0;
  bool saving = false;   // Since the last step.
  bool updated = false;  // Whether any step ran the optimiser.
  bool batch_grew = false;
};

class TrainingLog : public LogReader {
 public:
  TrainingLog(std::string file, Results& results) : file_(std::move(file)), results_(results) {}

  std::string Cue() const override {
    return R"(elapsed time per iteration|train_step_tim|tracked_stats|tps: |max allocated: |batch-generator|)"
           R"([sS]aving (the )?checkpoint|Experiment configuration|Starting job: |)" +
           TrainingSettingCue();
  }

  bool Read(std::string_view line, std::int64_t number) override {
    if (ReadStep(line, number)) return true;
    const auto opens = [&](std::string_view cue) { return Contains(line, cue); };
    constexpr std::array kOpenings = {"using world size", "Experiment configuration",
                                      "Starting job: ", "submission_benchmark"};
    if (run_.line > 0 && std::ranges::any_of(kOpenings, opens)) Finish();
    if (const auto mib = NumberAfter(line, "| max allocated:"); mib > 0 && mib < 1e9) {
      run_.memory = std::max(run_.memory.value_or(Bytes()), MiB(*mib));
    } else if (Contains(line, "batch-generator")) {
      // Either "batch-generator: 182.6" or "batch-generator ....: (min, max)".
      const std::string_view timer = line.substr(line.find("batch-generator"));
      const auto ms = NumberAfter(timer, Contains(timer, "(") ? "," : ":");
      if (ms >= 0) run_.data_wait = Milliseconds(*ms);
    } else if (Contains(line, "aving checkpoint") || Contains(line, "aving the checkpoint")) {
      run_.saving = run_.line > 0;
    } else {
      return ReadTrainingSetting(line, run_.settings);
    }
    return true;
  }

  void Finish() override {
    const auto steps = std::ranges::find_if_not(run_.steps, &StepSeries::empty);
    if (steps != run_.steps.end()) AddRun(static_cast<StepForm>(steps - run_.steps.begin()), steps->Summary());
    run_ = {};
  }

 private:
  bool ReadStep(std::string_view line, std::int64_t number) {
    if (const auto ms = NumberAfter(line, "elapsed time per iteration (ms)")) {
      const StepSeries::Step step{NumberAfter(line, "iteration ").value_or(0), *ms / 1000, ClockOf(line)};
      if (!AddStep(StepForm::kMegatron, step, NumberAfter(line, "global batch size:"), number)) return true;
      if (!run_.updated) run_.updated = !(NumberAfter(line, "number of skipped iterations:") > 0);
      if (const auto rate = NumberAfter(line, "tokens/sec/GPU:"); rate > 0) run_.gpu_tokens = *rate * step.seconds;
    } else if (const auto rate = NumberAfter(line, "tps:"); rate > 0) {
      const std::optional<double> step = NumberAfter(line, "step:");
      if (step && !Contains(line, "validate step"))
        AddStep(StepForm::kTorchtitan, {*step, 1 / *rate}, std::nullopt, number);
    } else if (Contains(line, "tracked_stats")) {
      if (const auto seconds = NumberAfter(line, "\"train_step_time\"")) {
        AddStep(StepForm::kMlperf, {++run_.unnumbered, *seconds}, std::nullopt, number);
      } else if (const auto samples = NumberAfter(line, "\"throughput\""); samples > 0) {
        const int batch = run_.settings.Count({"global_batch_size"}).value_or(0);
        AddStep(StepForm::kMlperfThroughput, {++run_.unnumbered, batch / *samples}, std::nullopt, number);
      }
    } else if (Contains(line, "train_step_timing")) {
      auto seconds = NumberAfter(line, "train_step_timing in s");
      if (!seconds) seconds = NumberAfter(line, "train_step_timing");
      const StepSeries::Step step{NumberAfter(line, "global_step").value_or(++run_.unnumbered), seconds.value_or(0)};
      AddStep(StepForm::kNemo, step, NumberAfter(line, "global_batch_size"), number);
    } else {
      return false;
    }
    return true;
  }

  // Returns whether it was a new step.
  bool AddStep(StepForm form, const StepSeries::Step& step, std::optional<double> batch, std::int64_t number) {
    if (step.seconds < kQuickestStep || step.seconds > kSlowestStep) return false;
    StepSeries& steps = run_.steps[static_cast<std::size_t>(form)];
    if (steps.Restarts(step)) Finish();
    if (!steps.IsNew(step.number)) return false;
    if (batch && run_.batch && batch != run_.batch) {
      steps = {};
      run_.batch_grew = true;
    }
    steps.Add(step);
    if (batch) run_.batch = batch;
    if (run_.line == 0) run_.line = number;
    if (std::exchange(run_.saving, false)) ++run_.saves;
    return true;
  }

  void AddRun(StepForm form, explain::TrainingMeasurement measured) {
    RecordedRun run{.file = file_, .line = run_.line, .form = std::string(kStepForms[form])};
    run.job = JobOfFramework(run_.settings, form == StepForm::kTorchtitan);
    if (run_.batch) run.job.stated["global-batch"] = fmt::format("{:.0f}", *run_.batch);
    if (run_.batch_grew)
      run.notes.emplace_back("The batch changes during the run; only the steps at its last size count.");
    if (form == StepForm::kMegatron && !run_.updated) {
      run.notes.emplace_back("Every logged step skipped the optimiser, so real steps take a little longer.");
    }
    measured.saves = run_.saves;
    measured.memory = run_.memory;
    measured.data_wait = run_.data_wait;
    if (run_.gpu_tokens) measured.gpu_tokens_per_s = *run_.gpu_tokens / measured.step->value();
    if (form == StepForm::kTorchtitan) {
      measured.gpu_tokens_per_s = 1 / std::exchange(measured.step, std::nullopt)->value();
      measured.timed = false;
      for (explain::TrainingMeasurement::Step& step : measured.series) step.figure = 1 / step.figure;
    }
    run.measured = std::move(measured);
    results_.Add(std::move(run));
  }

  std::string file_;
  Results& results_;
  LoggedTraining run_;
};

}  // namespace

std::unique_ptr<LogReader> TrainingLogReader(const std::string& file, Results& results) {
  return std::make_unique<TrainingLog>(file, results);
}

}  // namespace podplan::io
