// What every part of the training model reads, and how it prices communication.
#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "collective/communicator.h"
#include "hardware/system.h"
#include "model/model.h"
#include "training/frameworks/traits.h"
#include "training/job.h"
#include "training/tuning.h"

namespace podplan::training {

// A job on a system. It refers to its parts, which must outlive it. Null constants give the ideal model.
struct Setting {
  const model::Model& model;
  const hardware::System& system;
  TrainingJob job;
  const evidence::Constants* constants = nullptr;             // data/calibration/training.json
  const evidence::Constants* collective_constants = nullptr;  // data/calibration/collective.json
};

// Every `stride`th rank, `count` times, in a job that lies `segment` to a domain.
struct Ranks {
  int count = 1;
  int stride = 1;
  int segment = 0;

  int span() const { return count * stride; }
};

// Where each kind of parallelism puts its ranks.
inline Ranks TensorGroup(const TrainingSplit& s) { return {s.tp, 1, s.segment}; }
inline Ranks ContextGroup(const TrainingSplit& s) { return {s.cp, s.tp, s.segment}; }
inline Ranks ExpertGroup(const TrainingSplit& s) { return {s.ep, s.expert_tp, s.segment}; }
inline Ranks DataGroup(const TrainingSplit& s) { return {s.dp * s.cp, s.tp, s.segment}; }
inline Ranks PipelineGroup(const TrainingSplit& s) { return {s.pp, s.stage_gpus(), s.segment}; }

// The neighbouring GPUs that share a domain in the worst placed of a job's groups. Where groups do not divide a
// segment, as TP6 does not divide 8 GPUs, some lie across two.
int Together(const hardware::System& system, Ranks group);

// The level of the system that the worst placed group's traffic crosses.
const hardware::Level& LevelOf(const hardware::System& system, Ranks group);

// Transformer Engine hides TP's traffic by copying through peer memory, which needs a direct link to every peer.
bool OverlapsTensor(const Setting& setting, const TrainingSplit& split);

// Whether the schedule pairs its passes in a way that the framework cannot, and so means code of the user's own, as
// DeepSeek's was.
bool NeedsOwnCode(const TrainingJob& job, const TrainingSplit& split);

// Whether one micro-batch's all-to-all runs beside another's compute. Megatron is asked to wherever the pipeline is
// interleaved, and DualPipe is made for it. The second leaves out what depends on the pipeline.
bool OverlapsExperts(const TrainingJob& job, const TrainingSplit& split);
bool MayOverlapExperts(const TrainingJob& job, const TrainingSplit& split);

// Published recipes for FP8, FP4 and expert models sum gradients in BF16, and keep Adam's moments so where memory is
// short. Other jobs keep to FP32 unless told.
bool LeanByCustom(const Setting& setting);
inline bool SumsInBf16(const Setting& setting) { return setting.job.bf16_gradients.value_or(LeanByCustom(setting)); }

// What is left of `communication` when it may run beside `window` of compute. Even then only `overlap` of it is
// hidden: the two compete for the GPU, and the first and last pieces have nothing to run beside.
inline Seconds Exposed(Seconds communication, Seconds window, double overlap) {
  return communication - overlap * std::min(communication, window);
}

// A setting with its constants looked up and a communicator kept for each group. Not thread-safe.
class Machine {
 public:
  explicit Machine(const Setting& setting);

  const Setting& setting() const { return setting_; }
  const model::Model& model() const { return setting_.model; }
  const TrainingJob& job() const { return setting_.job; }
  const hardware::System& system() const { return setting_.system; }
  const hardware::Gpu& gpu() const { return gpu_; }
  const FrameworkTraits& framework() const { return framework_; }
  const Tuning& tuning() const { return tuning_; }
  bool sums_in_bf16() const { return sums_in_bf16_; }

  // Longer than in a benchmark: ranks arrive at different times, and share the GPU and the links with other work.
  Seconds Time(collective::Op op, Ranks group, Bytes size);

 private:
  // For `group` on the system with domains of `together` GPUs.
  const collective::Communicator& CommunicatorOf(Ranks group, int together);

  Setting setting_;
  const hardware::Gpu& gpu_;
  const FrameworkTraits& framework_;
  Tuning tuning_;
  bool sums_in_bf16_;
  std::map<int, hardware::System> regrouped_;  // By the GPUs of a domain.
  std::map<std::array<int, 3>, collective::Communicator> communicators_;
};

// A dense model has no cheap outputs of its own: Transformer Engine fuses its norms into its products.
inline Selective SelectiveOf(const Machine& machine) {
  const Selective offered = machine.framework().selective;
  return offered == Selective::kCheapOutputs && !machine.model().has_experts() ? Selective::kAttention : offered;
}

}  // namespace podplan::training
