// What every part of the training model reads, and how it prices communication.
#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "collective/communicator.h"
#include "hardware/system.h"
#include "model/model.h"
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

// Where each kind of parallelism puts its ranks.
inline collective::Group TensorGroup(const TrainingSplit& s) { return {s.tp, 1}; }
inline collective::Group ContextGroup(const TrainingSplit& s) { return {s.cp, s.tp}; }
inline collective::Group ExpertGroup(const TrainingSplit& s) { return {s.ep, s.expert_tp}; }
inline collective::Group DataGroup(const TrainingSplit& s) { return {s.dp * s.cp, s.tp}; }
inline collective::Group PipelineGroup(const TrainingSplit& s) { return {s.pp, s.stage_gpus()}; }

// How many neighbouring GPUs the worst placed of a job's groups reaches over. Where groups do not divide a node, as TP6
// does not divide 8 GPUs, some lie across two. A rack is taken to leave nodes idle instead.
int Reach(const hardware::System& system, int gpus, collective::Group group);

// Transformer Engine hides TP's traffic by copying through peer memory, which needs a direct link to every peer.
bool OverlapsTensor(const hardware::System& system, const TrainingSplit& split);

// Megatron is asked to run one micro-batch's all-to-all beside another's compute wherever the pipeline is interleaved.
// It cannot with full recomputation.
inline bool OverlapsExperts(const TrainingJob& job, const TrainingSplit& split) {
  return job.framework == Framework::kMegatron && split.ep > 1 && split.virtual_stages > 1 &&
         split.recompute != Recompute::kFull;
}

// What is left of `communication` when it may run beside `window` of compute. Even then only `overlap` of it is
// hidden: the two compete for the GPU, and the first and last pieces have nothing to run beside.
inline Seconds Exposed(Seconds communication, Seconds window, double overlap) {
  return communication - overlap * std::min(communication, window);
}

// A setting with its constants looked up and a communicator kept for each group. Not thread-safe.
class Machine {
 public:
  explicit Machine(const Setting& setting);

  const model::Model& model() const { return setting_.model; }
  const TrainingJob& job() const { return setting_.job; }
  const hardware::System& system() const { return setting_.system; }
  const hardware::Gpu& gpu() const { return gpu_; }
  const Tuning& tuning() const { return tuning_; }

  bool fsdp() const { return job().framework == Framework::kFsdp; }

  // Longer than in a benchmark: ranks arrive at different times, and share the GPU and the links with other work.
  Seconds Time(collective::Op op, collective::Group group, Bytes size);

  // The `overlap` of Exposed() for traffic in `group`.
  double Overlap(collective::Group group) const {
    return Reach(system(), job().gpus, group) <= system().ScaleUpGpus() ? tuning_.scale_up_overlap
                                                                        : tuning_.network_overlap;
  }

 private:
  Setting setting_;
  const hardware::Gpu& gpu_;
  Tuning tuning_;
  std::map<std::pair<int, int>, collective::Communicator> communicators_;
};

}  // namespace podplan::training
