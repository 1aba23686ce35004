#include "commands/measured/jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/inputs.h"
#include "commands/serve/job.h"
#include "commands/train/question.h"
#include "io/system/gpu_file.h"
#include "io/system/system_file.h"

namespace podplan::commands {
namespace {

bool Declared(const Command& command, const std::string& flag) {
  return std::ranges::count(command.options, flag, &Option::name) > 0;
}

double SizeOf(const io::Flags& flags, const std::string& flag) {
  const auto found = flags.find(flag);
  return found == flags.end() ? 1 : static_cast<double>(ParseInteger(found->second, "--" + flag, 1, kMostGpus));
}

void Require(RunWithJob& run, const std::string& flag) {
  if (!run.flags.contains(flag)) run.missing.push_back("--" + flag);
}

void Assume(RunWithJob& run, const std::string& flag, const std::string& value) {
  if (run.flags.emplace(flag, value).second) run.assumed.push_back(fmt::format("--{} {}", flag, value));
}

// A load is a rate or a number of users, so whichever source gives one first settles both.
void AddFlags(const io::Flags& more, RunWithJob& run) {
  const bool has_load = run.flags.contains("rate") || run.flags.contains("concurrency");
  for (const auto& [flag, value] : more) {
    const bool load = flag == "rate" || flag == "concurrency" || (flag == "arrivals" && !run.flags.contains("rate"));
    if (Declared(run.predictor().command, flag) && flag != "model" && flag != "system" && !(load && has_load)) {
      run.flags.emplace(flag, value);
    }
  }
}

// Pins every size, so that one deployment is left.
void SettleDeployment(RunWithJob& run) {
  io::Flags& flags = run.flags;
  for (const char* flag : {"tp", "input", "output"}) Require(run, flag);
  if (!flags.contains("rate") && !flags.contains("concurrency")) run.missing.emplace_back("--concurrency or --rate");
  if (!run.missing.empty()) return;
  Assume(run, "engine", "vllm");
  if (const std::optional<int> copies = run.recorded.job.data_parallel) {
    flags.emplace(run.model->has_experts ? "attention-dp" : "replicas", std::to_string(*copies));
  }
  if (!run.model->has_experts && run.recorded.job.stated.contains("ep")) flags.erase("ep");
  if (!flags.contains("draft-tokens") && flags.contains("acceptance")) {
    constexpr double kUsualDrafts = 3;
    const double accepted = ParseNumber(flags["acceptance"], "--acceptance", 1, 100);
    Assume(run, "draft-tokens", fmt::format("{:.0f}", std::max(kUsualDrafts, std::ceil(accepted))));
  }
  const bool pools = flags.contains("prefill-tp") || flags.emplace("mode", "aggregated").first->second != "aggregated";
  if (pools) Require(run, "prefill-tp");
  if (run.model->has_experts && SizeOf(flags, "tp") * SizeOf(flags, "attention-dp") > 1) Assume(run, "ep", "1");
  for (const char* flag : {"pp", "attention-dp", "ep", "cp"}) flags.emplace(flag, "1");
  for (const char* flag : {"prefill-pp", "prefill-attention-dp", "prefill-ep", "prefill-replicas"}) {
    if (pools) flags.emplace(flag, "1");
  }
  const auto replica = [&](const std::string& pool) {
    return SizeOf(flags, pool + "tp") * SizeOf(flags, pool + "attention-dp") * SizeOf(flags, pool + "pp");
  };
  const double prefill = pools ? replica("prefill-") * SizeOf(flags, "prefill-replicas") : 0;
  flags.emplace("replicas",
                fmt::format("{:.0f}", std::max(1.0, std::floor((SizeOf(flags, "gpus") - prefill) / replica("")))));
  const double used = prefill + replica("") * SizeOf(flags, "replicas");
  if (used > SizeOf(flags, "gpus") && !flags.emplace("gpus", fmt::format("{:.0f}", used)).second) {
    throw InputError("--gpus", fmt::format("the split takes {} GPUs, not {}", FormatNumber(used), flags["gpus"]));
  }
  flags.emplace("gpus", "1");
}

void SettleTraining(RunWithJob& run, const hardware::System* system) {
  if (const std::optional<int> nodes = run.recorded.job.nodes; nodes && system != nullptr) {
    run.flags.emplace("gpus", fmt::format("{:.0f}", 1.0 * *nodes * system->gpus_per_node));
  }
  for (const char* flag : {"gpus", "seq", "global-batch"}) Require(run, flag);
  if (!run.missing.empty()) return;
  Assume(run, "framework", run.flags.contains("lora") ? "axolotl" : "megatron");
  Assume(run, "precision", "bf16");
  if (!run.flags.contains("tp") || !run.flags.contains("pp"))
    run.assumed.emplace_back("the quickest split (--tp, --pp and their kin pin it)");
}

// A step's time and a GPU's rate follow from each other once the job's size is known.
void CompleteFigures(RunWithJob& run) {
  auto& measured = std::get<explain::TrainingMeasurement>(run.recorded.measured);
  const io::Flags& flags = run.flags;
  if (!flags.contains("gpus") || !flags.contains("seq") || !flags.contains("global-batch")) return;
  const auto count = [&](const char* flag) {
    return static_cast<double>(ParseInteger(flags.at(flag), fmt::format("--{}", flag), 1, 2'000'000'000));
  };
  const double gpu_tokens = count("seq") * count("global-batch") / count("gpus");
  if (!measured.step) measured.step = Seconds(gpu_tokens / *measured.gpu_tokens_per_s);
  if (!measured.gpu_tokens_per_s) measured.gpu_tokens_per_s = gpu_tokens / measured.step->value();
}

void MakeJob(RunWithJob& run, const hardware::System& system, std::set<std::string> known, Models& models,
             const Context& context) {
  TypedOptions typed(run.flags.begin(), run.flags.end());
  typed.insert(typed.end(), {{"model", run.model->key}, {"system", run.system}});
  const Args args(run.predictor().command, typed);
  const Context in_memory{.files = models.files(), .warn = context.warn};
  std::vector<std::string> warnings;
  const int gpus = args.Get<int>("gpus");
  system.gpu();
  system.LevelSpanning(gpus);
  if (!run.serves()) {
    explain::TrainingCase job{ReadTrainingQuestion(args, LoadModel(args, in_memory, warnings)), system, gpus,
                              std::get<explain::TrainingMeasurement>(run.recorded.measured), std::move(known)};
    const plan::TrainingOutcome outcome = plan::BestPlan(job.question, system, gpus, /*shapes=*/1);
    if (outcome.no_split) throw InputError(outcome.no_split->flag, outcome.no_split->reason);
    job.question.pins = plan::PinsOf(outcome.plans.front().split);
    run.job = std::move(job);
    return;
  }
  explain::ServingCase job{ReadServingQuestion(args, in_memory, warnings),
                           std::get<explain::ServingMeasurement>(run.recorded.measured), std::move(known)};
  job.question.job.system = system;
  job.question.job.gpus = gpus;
  if (const std::optional<Bytes> logged = run.recorded.job.kv_capacity) {
    explain::SetKvCapacity(job.question.job, *logged);
    job.known.insert("kv-capacity");
  }
  if (explain::KvCapacity(job.question.job) <= Bytes()) {
    context.warn(fmt::format("{} would not fit on this split. Check --weights, --tp and --system.", run.model->name));
  }
  if (!explain::PredictServing(job)) throw InputError("--tp", "no deployment has these sizes", "Check the split");
  run.job = std::move(job);
}

void WarnOfConflicts(const io::Flags& given, const RunWithJob& run, const Context& context) {
  for (const auto& [flag, value] : given) {
    const auto stated = run.recorded.job.stated.find(flag);
    if (stated == run.recorded.job.stated.end() || Lower(stated->second) == Lower(value)) continue;
    context.warn(
        fmt::format("--{} {} is not used for {}, which records {}.", flag, value, run.recorded.file, stated->second));
  }
}

}  // namespace

std::string SystemNamedBy(const io::RecordedRun& run) {
  const auto stated = run.job.stated.find("system");
  return stated != run.job.stated.end() ? stated->second : io::PresetWithGpu(run.job.gpu).value_or("");
}

std::vector<RunWithJob> WithJobs(std::vector<io::RecordedRun> recorded, const io::Flags& given,
                                 const std::optional<NamedSystem>& chosen, Models& models, const Context& context) {
  std::vector<RunWithJob> runs;
  std::map<std::string, hardware::System> systems;
  if (chosen) systems.emplace(chosen->typed, chosen->system);
  for (io::RecordedRun& one : recorded) {
    if (context.progress)
      context.progress("Predicting", static_cast<double>(runs.size()) / static_cast<double>(recorded.size()));
    RunWithJob& run = runs.emplace_back(RunWithJob{std::move(one)});
    const io::RecordedJob& job = run.recorded.job;
    run.model = given.contains("model") ? models.Typed(given.at("model")) : models.Recorded(job, run.recorded.file);
    run.system = chosen ? chosen->typed : SystemNamedBy(run.recorded);
    if (!run.model) run.missing.emplace_back("--model");
    if (run.system.empty()) run.missing.emplace_back("--system");
    if (!run.system.empty() && !systems.contains(run.system))
      systems.emplace(run.system, io::LoadSystem(run.system, {}, context.files));
    const hardware::System* system = run.system.empty() ? nullptr : &systems.at(run.system);

    AddFlags(job.stated, run);
    AddFlags(given, run);
    std::set<std::string> known;
    for (const auto& [flag, value] : run.flags) known.insert(flag);
    AddFlags(job.inferred, run);
    for (const auto& [flag, note] : run.recorded.inferences) {
      if (run.flags.contains(flag) && !known.contains(flag)) run.recorded.notes.push_back(note);
    }
    for (const char* guessed : {"engine", "speculate", "prefix-hit", "overlap"}) {
      if (run.flags.contains(guessed) && !known.contains(guessed))
        run.assumed.push_back(Spelt({{guessed, run.flags[guessed]}}));
    }
    if (run.model && !run.model->weights.empty()) AddFlags({{"weights", run.model->weights}}, run);
    WarnOfConflicts(given, run, context);
    try {
      run.serves() ? SettleDeployment(run) : SettleTraining(run, system);
      if (!run.serves()) CompleteFigures(run);
      if (run.missing.empty()) MakeJob(run, *system, std::move(known), models, context);
    } catch (const InputError& error) {
      // What the user typed is bad input. What a log records and podplan cannot price still leaves its figures.
      if (error.where().starts_with("--") && given.contains(error.where().substr(2))) throw;
      if (run.recorded.form == io::kTableForm) throw InputError(run.recorded.Where(), error.what());
      run.obstacle = error.what();
    }
  }
  for (const auto& [flag, value] : given) {
    if (std::ranges::any_of(
            runs, [&, &name = flag](const RunWithJob& run) { return Declared(run.predictor().command, name); }))
      continue;
    throw InputError(
        "--" + flag,
        fmt::format("does not apply to a {}", runs.front().serves() ? "serving benchmark" : "training run"),
        "Leave it out");
  }
  return runs;
}

std::string Spelt(const io::Flags& flags) {
  std::vector<std::string> words;
  for (const auto& [flag, value] : flags) words.push_back(fmt::format("--{} {}", flag, ShellWord(value)));
  return Join(words, " ");
}

}  // namespace podplan::commands
