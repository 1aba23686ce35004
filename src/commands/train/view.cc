#include "commands/train/view.h"

#include <algorithm>

#include "base/text.h"
#include "commands/plan_view.h"
#include "commands/train/charts.h"
#include "commands/train/headline.h"
#include "commands/train/words.h"
#include "training/layer_shape.h"

namespace podplan::commands {
namespace {

using plan::Sweep;
using plan::TrainingAnswer;
using plan::TrainingPlan;
using plan::TrainingRow;

constexpr std::size_t kTrainRivalsShown = 3;
constexpr std::size_t kTrainPartsShown = 4;
constexpr int kTrainLaunchLines = 20;
constexpr int kTrainRowsShown = 16;

// `first`, the figures that every table has, then `last`. A plan that does not fit has no speed worth showing.
std::vector<Entry> WithFigures(std::vector<Entry> first, const plan::RunLength& length, const TrainingPlan* plan,
                               const std::vector<Entry>& last) {
  const bool timed = plan != nullptr && plan->estimate.fits;
  first.push_back({"Step", "step_s", timed ? plan->step() : Cell()});
  first.push_back({"MFU", "mfu", timed ? Percent(plan->mfu) : Cell()});
  if (length.reliability) first.push_back({"Goodput", "goodput", timed ? Percent(plan->run->goodput->share) : Cell()});
  if (length.tokens) first.push_back({"Days", "days", timed ? plan->run->duration / Days(1) : Cell()});
  if (length.price) first.push_back({"Cost", "cost", timed ? Count(plan->run->cost) : Cell()});
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

Table SweepTable(const TrainingAnswer& answer) {
  Table table{.marked = {static_cast<int>(answer.chosen)}, .main = true, .shown = kTrainRowsShown};
  for (const TrainingRow& row : answer.rows) {
    const TrainingPlan* plan = row.outcome.no_split ? nullptr : &row.plan();
    const Entry subject = answer.sweep == Sweep::kSizes     ? Entry{"GPUs", "gpus", row.gpus}
                          : answer.sweep == Sweep::kDomains ? Entry{"Domain", "domain_gpus", row.system.ScaleUpGpus()}
                                                            : Entry{"System", "system", row.system.name};
    const Entry verdict =
        answer.sweep == Sweep::kSizes
            ? Entry{"Efficiency", "efficiency", Percent(row.efficiency)}
            : Entry{"Behind by", answer.sweep == Sweep::kDomains ? "slowdown" : "loss", Percent(row.loss)};
    const std::string reason = ReasonOf(row);
    table.AddRow(WithFigures({subject,
                              {"Used", "used_gpus", plan != nullptr ? plan->split.gpus() : Cell()},
                              {"Best split", "shape", plan != nullptr ? plan::ShapeName(plan->split) : Cell()}},
                             row.question.run, plan,
                             {verdict, {"Main loss", "reason", reason.empty() ? Cell() : reason}}));
  }
  const auto uses_all = [](const TrainingRow& row) {
    return row.outcome.summary.gpus == row.gpus && !row.question.run.deadline;
  };
  if (std::ranges::all_of(answer.rows, uses_all)) table.DropColumn("used_gpus");
  return table;
}

Table PlansTable(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  Table table{.main = answer.sweep == Sweep::kNone};
  for (const TrainingPlan& plan : row.outcome.plans) {
    const training::TrainingSplit& split = plan.split;
    table.AddRow(WithFigures({{"Split", "shape", plan::ShapeName(split)},
                              {"Virtual", "virtual_stages", split.virtual_stages},
                              {"Micro", "micro_batch", split.micro_batch},
                              {"ZeRO", "zero", split.zero},
                              {"Recompute", "recompute", training::kRecomputes[split.recompute]}},
                             row.question.run, &plan,
                             {{"Memory", "memory_bytes", plan.estimate.memory.allocated()},
                              {"Tie", "tie", &plan == &row.plan() ? Cell() : answer.Ties(plan)}}));
  }
  return table;
}

std::string SplitInWords(const training::TrainingSplit& split) {
  std::string text = plan::ShapeName(split);
  if (split.sequence_parallel) text += ", sequence parallel";
  if (split.cp > 1 && split.cp_method == training::CpMethod::kAllToAll) text += ", all-to-all CP";
  if (split.dispatch != training::Dispatch::kAllToAll)
    text += split.dispatch == training::Dispatch::kDeepEp ? ", DeepEP" : ", DeepEP in FP8";
  if (split.cuda_graphs) text += ", CUDA graphs";
  return text;
}

std::string ScheduleInWords(const training::TrainingJob& job, const training::TrainingSplit& split) {
  std::string text = fmt::format("{} of {}", Counted(split.MicroBatches(job), "micro-batch", "micro-batches"),
                                 Counted(split.micro_batch, "sequence"));
  if (split.pp > 1) text += fmt::format(", {}", TraitsOf(split.schedule).title);
  if (split.schedule == training::Schedule::kInterleaved)
    text += fmt::format(" with {} virtual stages", split.virtual_stages);
  return text;
}

std::string MemoryInWords(const TrainingRow& row) {
  const training::TrainingSplit& split = row.plan().split;
  std::string text = fmt::format("{} of {}; ZeRO {}", Format(row.plan().estimate.memory.needed()),
                                 Format(row.system.gpu().memory), split.zero);
  const int shards = split.dp * split.cp / split.shard_copies;
  if (split.shard_copies > 1) text += " over " + Counted(shards, "rank");
  text += split.recompute == training::Recompute::kNone
              ? ", no recomputation"
              : fmt::format(", {} recomputation", training::kRecomputes[split.recompute]);
  const bool gradients = SumsInBf16(SettingOf(row.question, row.system));
  if (gradients || split.bf16_moments)
    text += fmt::format(", BF16 {}", !split.bf16_moments ? "gradients"
                                     : gradients         ? "gradients and moments"
                                                         : "moments");
  return text;
}

std::string PlacementInWords(const TrainingRow& row) {
  const training::Placement& placement = row.plan().placement;
  std::vector<std::string> parts = {Counted(placement.nodes, "node")};
  if (row.system.ScaleUpGpus() > row.system.gpus_per_node) {
    parts.front() += fmt::format(" in {} of {} GPUs", Counted(placement.domains, "domain"), row.system.ScaleUpGpus());
  }
  if (const int idle = IdleGpus(row, row.plan()); idle > 0) parts.push_back(Counted(idle, "GPU") + " idle");
  std::vector<std::string> groups;
  for (const PlacedGroup& group : GroupsOf(row.system, row.plan().split))
    groups.push_back(fmt::format("{} at {}", group.name, group.level));
  return Join(parts, ", ") + (groups.empty() ? "" : "; " + Join(groups, ", ") + " level");
}

void AddRunFacts(const plan::WholeRun& run, Facts& facts) {
  facts.items.emplace_back(
      "Whole run",
      fmt::format("{}; {} GPU-hours on {} billed{}", ShowRange(run.duration, run.spread), FormatCount(run.gpu_hours),
                  Counted(run.billed_gpus, "GPU"), run.cost ? ", costing " + FormatCount(*run.cost) : ""));
  if (!run.goodput) return;
  const training::Goodput& goodput = *run.goodput;
  facts.items.emplace_back(
      "Failures",
      fmt::format("one in {}, {} in all; {}; goodput {}", Format(goodput.job_mtbf), FormatNumber(goodput.failures),
                  Counted(goodput.spare_nodes, "spare node"), FormatPercent(goodput.share)));
  facts.items.emplace_back("Checkpoints", fmt::format("{} in {}, every {}", Format(run.checkpoint),
                                                      Format(goodput.checkpoint_time), Format(goodput.interval)));
}

Facts TrainFacts(const TrainingRow& row) {
  const TrainingPlan& plan = row.plan();
  const training::TrainingJob& job = row.question.job;
  Facts facts{{{"Split", SplitInWords(plan.split)},
               {"Schedule", ScheduleInWords(job, plan.split)},
               {"Memory", MemoryInWords(row)}}};
  if (job.frozen()) {
    facts.items.emplace_back(
        "Adapters", fmt::format("{} parameters at rank {}, on a base in {}",
                                FormatCount(training::AdapterParams(row.question.model, job.lora_rank)), job.lora_rank,
                                model::kNumberFormats[job.frozen_format]));
  }
  if (!plan.estimate.fits) return facts;
  facts.items.emplace_back("Placement", PlacementInWords(row));
  facts.items.emplace_back("Step", fmt::format("{}, {}; {} tokens/s", ShowRange(plan.step(), plan.evidence.spread),
                                               ShowBasis(plan.evidence), FormatCount(plan.tokens_per_s)));
  facts.items.emplace_back("Time goes on", LargestParts(plan::PartsOf(plan.estimate.time), kTrainPartsShown));
  if (plan.run) AddRunFacts(*plan.run, facts);
  return facts;
}

std::vector<std::string> TrainAssumptions(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const training::TrainingJob& job = row.question.job;
  const std::string_view precision = training::kPrecisions[job.precision];
  std::vector<std::string> notes = {
      fmt::format("{} in {} on {}, {} of {} tokens a step, with Adam.", TraitsOf(job.framework).title, precision,
                  row.system.name, Counted(job.global_batch, "sequence"), FormatNumber(job.seq)),
      row.plan().evidence.basis == evidence::Basis::kIdeal
          ? "Ideal: matrix products at peak rates, no overheads, and no traffic hidden behind compute."
          : "The range covers 80% of the errors on measured runs that were left out of the fit.",
      fmt::format("MFU is against the dense {} peak; it counts causal attention and no recomputation.", precision)};
  if (row.question.model.has_experts()) {
    notes.push_back(
        job.expert_imbalance > 1
            ? fmt::format("The busiest expert rank gets {}× the mean load.", FormatNumber(job.expert_imbalance))
            : "Routing is even but for chance. A router's preferences add time and memory: see --expert-imbalance.");
  }
  if (answer.sweep == Sweep::kSizes) {
    notes.push_back(fmt::format("Efficiency is work for each GPU against the best smaller size; it pays from {}.{}",
                                FormatPercent(plan::kPayingEfficiency),
                                row.question.run.tokens ? "" : " With --tokens it counts failures too."));
  }
  if (const std::optional<training::Reliability>& reliability = row.question.run.reliability) {
    notes.push_back(
        fmt::format("A GPU fails once in {} hours, a restart takes {} and a repair {}. Spare nodes come on top of "
                    "--gpus. Evaluation is left out.",
                    FormatNumber(reliability->mtbf.value_or(training::kUsualMtbf) / Hours(1)),
                    Format(reliability->restart), Format(reliability->repair)));
  } else if (row.question.run.tokens) {
    notes.emplace_back("The whole run has no time for checkpoints, evaluation or failures.");
  }
  return notes;
}

Bytes SpareMemory(const TrainingRow& row, const TrainingPlan& plan) {
  return row.system.gpu().memory - plan.estimate.memory.needed();
}

void WarnOfTightFit(const TrainingRow& row, std::vector<std::string>& warnings) {
  const TrainingPlan& best = row.plan();
  constexpr double kWorthTheRisk = 0.99;
  const std::optional<TrainingPlan>& tight = row.outcome.quickest;
  if (tight && !tight->roomy && best.roomy && tight->pace < best.pace * kWorthTheRisk) {
    warnings.push_back(fmt::format("One plan is {} quicker, but has only {} to spare and might not start: {}.",
                                   FormatPercent(1 - tight->pace / best.pace), Format(SpareMemory(row, *tight)),
                                   plan::SplitName(tight->split)));
  }
  if (!best.estimate.fits || best.roomy) return;
  std::string warning = fmt::format(
      "The plan fits with only {} to spare, which is within the memory model's error. Try a few steps first.",
      Format(SpareMemory(row, best)));
  if (const auto safer = std::ranges::find_if(row.outcome.plans, &TrainingPlan::roomy);
      safer != row.outcome.plans.end()) {
    warning += fmt::format(" {} has room, and is {} slower.", plan::ShapeName(safer->split),
                           FormatPercent(safer->pace / best.pace - 1));
  }
  warnings.push_back(warning);
}

}  // namespace

Document TrainReport(const TrainingAnswer& answer) {
  const TrainingRow& row = answer.row();
  const TrainingPlan& plan = row.plan();
  const training::Setting setting = SettingOf(row.question, row.system);
  const bool sweeps = answer.sweep != Sweep::kNone;
  Document document{.answer = TrainHeadline(answer), .assumptions = TrainAssumptions(answer)};
  if (sweeps) {
    document.Add(SweepTable(answer));
    if (row.works()) document.Add(SweepChart(answer));
    document.Add(Heading{"The plan"});
  }
  document.Add(TrainFacts(row));
  if (plan.split.pp > 1) {
    const std::vector<training::StageEstimate> stages = training::StepModel(setting).Stages(plan.split);
    document.Add(PipelineChart(plan.split.PipelineFor(setting.job), stages));
    document.Add(StageMemoryChart(stages, row.system.gpu().memory));
  }
  if (answer.remedy) AddRemedies(document, {*answer.remedy});
  AddBreakdown(document, "Where a step's time goes (traffic as far as it is not hidden)",
               plan::PartsOf(plan.estimate.time), plan::PartsOf(plan.estimate.memory));
  AddGates(document, answer.gates.front());
  AddUnmeasured(document, plan.evidence.unmeasured);
  document.AddDetail(Heading{"The best plan of each shape"});
  document.AddDetail(PlansTable(answer));
  AddRivals(document, "Why the nearest rivals lost", answer.rivals, sweeps ? 0 : kTrainRivalsShown);
  if (answer.flips) AddFlips(document, *answer.flips);
  if (plan.works()) AddLaunch(document, LaunchOf(plan, setting), sweeps ? 0 : kTrainLaunchLines);
  return document;
}

void WarnOfTraining(const TrainingAnswer& answer, std::vector<std::string>& warnings) {
  const TrainingRow& row = answer.row();
  const TrainingPlan& plan = row.plan();
  WarnOfTightFit(row, warnings);
  if (plan.estimate.fits && !plan.evidence.unmeasured.empty()) {
    warnings.push_back(UnmeasuredWarning(plan.evidence.unmeasured));
  }
  if (plan.placement.fewest_gpus > row.gpus) {
    warnings.push_back(
        fmt::format("To keep its groups whole, this split takes {} that hold {}, and is billed for them.",
                    Counted(plan.placement.domains,
                            row.system.ScaleUpGpus() > row.system.gpus_per_node ? "scale-up domain" : "node"),
                    Counted(plan.placement.billed_gpus, "GPU")));
  }
  if (plan.run && plan.run->billed_gpus > row.system.MostGpus()) {
    warnings.push_back(fmt::format(
        "With its spare nodes the run takes {}, and the system joins only {}. Lower --gpus or --spare-nodes.",
        Counted(plan.run->billed_gpus, "GPU"), FormatNumber(row.system.MostGpus())));
  }
  if (row.question.pins.sequence_parallel == true && row.question.pins.tp == 1) {
    warnings.emplace_back("Sequence parallelism needs TP above 1. Megatron turns it off, and so does this estimate.");
  }
}

}  // namespace podplan::commands
