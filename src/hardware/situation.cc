#include "hardware/situation.h"

#include <fmt/core.h>

namespace podplan::hardware {
namespace {

// Rates that `calibrate` fitted to a site's own logs are measurements, whatever the public runs had.
bool FittedToLogs(const Level& level) { return level.calibrated_up_to > 0 && !level.corrections.empty(); }

void DescribeLinks(const Level& level, const std::string& generation, evidence::Situation& situation) {
  if (FittedToLogs(level)) return;
  const std::string kind = level.scale_up() ? "a scale-up" : "a network";
  situation.Has(
      fmt::format("{} of {} links", level.scale_up() ? "a scale-up domain" : "a network", kLinks[level.link]));
  situation.Has(level.oversubscription > 1, "an oversubscribed network");
  situation.MeasureRate(kind + " bandwidth", level.bandwidth, generation);
  situation.MeasureRate(kind + " latency", level.latency, generation);
}

}  // namespace

void Describe(const System& system, int gpus, evidence::Situation& situation) {
  const Gpu& gpu = system.gpu();
  situation.Has(GenerationTrait(gpu));
  situation.MeasureRate("a memory bandwidth", gpu.memory_bandwidth, gpu.generation);
  situation.MeasureRate("a BF16 peak", gpu.bf16, gpu.generation);
  if (gpus == 1) return;
  for (int level = 0; level <= system.LevelSpanning(gpus); ++level) {
    DescribeLinks(system.levels[level], gpu.generation, situation);
  }
  if (gpus > system.gpus_per_node) {
    situation.Has(fmt::format("several nodes with scale-up domains of {}", Counted(system.ScaleUpGpus(), "GPU")));
  }
}

std::string GenerationTrait(const Gpu& gpu) {
  return gpu.generation.empty() ? "GPUs of no known generation" : gpu.generation + " GPUs";
}

}  // namespace podplan::hardware
