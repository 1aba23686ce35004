// The logs of Megatron-LM, Megatron Bridge, NeMo, MLPerf and torchtitan.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/names.h"
#include "io/results/log_reader.h"
#include "io/results/step_series.h"
#include "io/results/training_job.h"
#include "io/results/training_settings.h"

namespace podplan::io {
namespace {

// Where a log has the step lines of several, the first of these is used.
enum class StepForm { kMlperf, kMegatron, kBridge, kNemo, kTorchtitan, kMlperfThroughput };
constexpr EnumNames<StepForm, 6> kStepForms{
    "form", {"MLPerf", "Megatron-LM", "Megatron Bridge", "NeMo", "torchtitan", "MLPerf"}};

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

// Megatron-DeepSpeed's forks log seconds.
std::optional<double> MegatronSeconds(std::string_view line) {
  const std::optional<std::string_view> rest = TextAfter(line, "elapsed time per iteration (");
  if (!rest) return std::nullopt;
  if (rest->starts_with("s)")) return NumberAfter(*rest, "s)");
  const std::optional<double> ms = rest->starts_with("ms)") ? NumberAfter(*rest, "ms)") : std::nullopt;
  return ms ? std::optional(*ms / 1000) : std::nullopt;
}

// NeMo's timer, which MLPerf's logs also carry.
std::optional<double> NemoSeconds(std::string_view line) {
  const std::optional<double> seconds = NumberAfter(line, "train_step_timing in s");
  return seconds ? seconds : NumberAfter(line, "train_step_timing");
}

// Tokens a second on one GPU, which were "words" until late in 2024.
std::optional<double> TorchtitanRate(std::string_view line) {
  const std::optional<double> rate = NumberAfter(line, "tps:");
  return rate || !Contains(line, "mfu:") ? rate : NumberAfter(line, "wps:");
}

// MLPerf's "throughput" has no unit: most submitters count samples, and some tokens.
class MlperfThroughput {
 public:
  // The step in the unit that the events bear out. Empty if neither fits. `seq` is 0 where it is not logged.
  std::optional<double> StepSeconds(std::string_view line, double throughput, double batch, double seq) {
    const std::optional<double> samples = NumberAfter(line, "\"samples_count\"");
    const Event event{NumberAfter(line, "\"time_ms\""), samples ? samples : NumberAfter(line, "\"step\"")};
    const Event last = std::exchange(last_, event);
    const double of_samples = batch / throughput;
    if (!last.ms || !last.count || event.ms <= last.ms || event.count <= last.count) {
      return of_samples >= kQuickestRealStep ? std::optional(of_samples) : std::nullopt;
    }
    // The count has no unit either. It is of tokens if it rises by whole batches of them, or else of samples or steps.
    const double rise = *event.count - *last.count;
    const bool of_tokens = seq > 0 && std::fmod(rise, batch * seq) == 0;
    for (const double step : {of_samples, of_samples * seq}) {
      const auto fits = [&](double steps) {
        const double share = steps * step / ((*event.ms - *last.ms) / 1000);
        return share >= kLeastShare && share <= kMostShare;
      };
      if (step >= kQuickestRealStep && (of_tokens ? fits(rise / batch / seq) : fits(rise / batch) || fits(rise))) {
        confirmed_ = true;
        return step;
      }
    }
    contradicted_ = true;
    return std::nullopt;
  }

  // Then the first step, which nothing could check, is wrong too.
  bool refuted() const { return contradicted_ && !confirmed_; }

 private:
  // In seconds. Tokens taken for samples make a step thousands of times too quick.
  static constexpr double kQuickestRealStep = 0.02;
  // Of the time between two events that their steps fill. Evaluation takes the rest.
  static constexpr double kLeastShare = 0.2;
  static constexpr double kMostShare = 1.25;

  struct Event {
    std::optional<double> ms, count;
  };

  Event last_;
  bool confirmed_ = false;
  bool contradicted_ = false;
};

// Why a line of progress gave no step time.
constexpr std::string_view kNoNemoTimer =
    "NeMo's steps have no train_step_timing, so the step time is missing. Add TimingCallback to the trainer's "
    "callbacks";
constexpr std::string_view kNoMlperfBatch =
    "MLPerf's throughput gives no step time, because global_batch_size is missing. Give the log from its start";
constexpr std::string_view kNoMlperfUnit =
    "MLPerf's throughput may count samples or tokens, and the step time is missing. Give the whole log, or a CSV with "
    "step_s";

// What is known of one run so far.
struct LoggedTraining {
  std::int64_t line = 0;  // Of its first step; 0 before that.
  Settings settings;
  std::array<StepSeries, kStepForms.names.size()> steps;
  std::optional<double> batch;       // As the step lines give it.
  std::optional<double> gpu_tokens;  // In a step, where a patched Megatron logs tokens/sec/GPU.
  std::optional<Bytes> memory;
  std::optional<Seconds> data_wait;
  MlperfThroughput throughput;
  std::string_view untimed;  // Why the log's progress gives no step time.
  double unnumbered = 0;     // The steps so far, where the log does not count them.
  int saves = 0;
  bool saving = false;   // Since the last step.
  bool updated = false;  // Whether any step ran the optimiser.
  bool batch_grew = false;
};

class TrainingLog : public LogReader {
 public:
  TrainingLog(std::string file, Results& results) : file_(std::move(file)), results_(results) {}

  std::string Cue() const override {
    return R"(elapsed time per iteration|train_step_tim|tracked_stats|[tw]ps: |Step Time : |reduced_train_loss|)"
           R"(max allocated: |batch-generator|)"
           R"([sS]aving (the )?checkpoint|Experiment configuration|Starting job: |"init_start"|)" +
           TrainingSettingCue();
  }

  bool Read(std::string_view line, std::int64_t number) override {
    if (ReadStep(line, number)) return true;
    if (OpensAnother(line)) Finish();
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
    if (run_.throughput.refuted()) run_.steps[static_cast<std::size_t>(StepForm::kMlperfThroughput)] = {};
    const auto steps = std::ranges::find_if_not(run_.steps, &StepSeries::empty);
    if (steps != run_.steps.end()) {
      AddRun(static_cast<StepForm>(steps - run_.steps.begin()), steps->Summary());
    } else if (!run_.untimed.empty()) {
      results_.warnings.push_back(fmt::format("{}.", run_.untimed));
    }
    run_ = {};
  }

 private:
  bool OpensAnother(std::string_view line) const {
    const auto opens = [&](std::string_view cue) { return Contains(line, cue); };
    constexpr std::array kOpenings = {"using world size", "Experiment configuration", "Starting job: ",
                                      "device mesh with", "submission_benchmark",     "\"init_start\""};
    if (run_.line > 0) return std::ranges::any_of(kOpenings, opens);
    // An attempt that failed before its first step leaves settings that are not the next one's.
    if (opens("using world size")) return run_.settings.Mentions({"untie_embeddings_and_output_weights"});
    return opens("device mesh with") && run_.settings.Mentions({"mesh"}) && run_.settings.Mentions({"seq_length"});
  }

  bool ReadStep(std::string_view line, std::int64_t number) {
    if (const auto seconds = MegatronSeconds(line)) {
      const StepSeries::Step step{NumberAfter(line, "iteration ").value_or(0), *seconds, ClockOf(line)};
      if (!AddStep(StepForm::kMegatron, step, NumberAfter(line, "global batch size:"), number)) return true;
      if (!run_.updated) run_.updated = !(NumberAfter(line, "number of skipped iterations:") > 0);
      if (const auto rate = NumberAfter(line, "tokens/sec/GPU:"); rate > 0) run_.gpu_tokens = *rate * step.seconds;
    } else if (const auto rate = TorchtitanRate(line); rate > 0) {
      const std::optional<double> step = NumberAfter(line, "step:");
      if (step && !Contains(line, "validate step"))
        AddStep(StepForm::kTorchtitan, {*step, 1 / *rate}, std::nullopt, number);
    } else if (Contains(line, "tracked_stats")) {
      ReadTrackedStats(line, number);
    } else if (Contains(line, "train_step_timing")) {
      const StepSeries::Step step{NumberAfter(line, "global_step").value_or(++run_.unnumbered),
                                  NemoSeconds(line).value_or(0)};
      AddStep(StepForm::kNemo, step, NumberAfter(line, "global_batch_size"), number);
    } else if (const auto bridge = NumberAfter(line, "Step Time :"); bridge && Contains(line, "s GPU utilization")) {
      AddStep(StepForm::kBridge, {++run_.unnumbered, *bridge}, std::nullopt, number);
    } else if (Contains(line, "reduced_train_loss") && Contains(line, "global_step")) {
      run_.untimed = kNoNemoTimer;
      return !Contains(line, "aving");  // A checkpoint's name may hold both.
    } else {
      return false;
    }
    return true;
  }

  void ReadTrackedStats(std::string_view line, std::int64_t number) {
    std::optional<double> seconds = NumberAfter(line, "\"train_step_time\"");
    if (!seconds) seconds = NemoSeconds(line);
    if (seconds) {
      AddStep(StepForm::kMlperf, {++run_.unnumbered, *seconds}, std::nullopt, number);
    } else if (const auto throughput = NumberAfter(line, "\"throughput\""); throughput > 0) {
      const std::optional<int> batch = run_.settings.Count({"global_batch_size"});
      const int seq = run_.settings.Count({"seq_length", "encoder_seq_length"}).value_or(0);
      run_.untimed = batch ? kNoMlperfUnit : kNoMlperfBatch;
      if (batch) seconds = run_.throughput.StepSeconds(line, *throughput, *batch, seq);
      if (seconds) AddStep(StepForm::kMlperfThroughput, {++run_.unnumbered, *seconds}, std::nullopt, number);
    }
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
    if (form == StepForm::kMlperfThroughput) {
      run.notes.emplace_back("The log has no step times, so they are worked out from its throughput and batch.");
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
