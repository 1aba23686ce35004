#include "io/results/engine_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podplan::io {
namespace {

bool Holds(const std::string& text, std::string_view part) { return Lower(text).find(part) != std::string::npos; }

void AddSplit(const Settings& settings, RecordedJob& job) {
  const std::optional<int> ranks = settings.Count({"tensor_parallel_size", "tp_size"});
  if (!ranks) return;
  // vLLM multiplies TP by its DP. SGLang's and TensorRT-LLM's attention DP divides the ranks that they call TP.
  int groups = 1;
  if (settings.Switch({"enable_dp_attention"}) == true) {
    groups = settings.Count({"dp_size"}).value_or(1);
  } else if (settings.Switch({"enable_attention_dp"}) == true) {
    groups = *ranks;
  } else if (settings.Count({"dp_size"}) > 1) {
    job.stated["replicas"] = settings.Text({"dp_size"});
  }
  job.stated["tp"] = std::to_string(std::max(1, *ranks / groups));
  job.stated["pp"] = std::to_string(settings.Count({"pipeline_parallel_size", "pp_size"}).value_or(1));
  job.data_parallel = settings.Count({"data_parallel_size"});
  if (!job.data_parallel) job.stated["attention-dp"] = std::to_string(groups);
  const double all_ranks = 1.0 * *ranks * job.data_parallel.value_or(1);
  const int ep = settings.Count({"ep_size", "moe_expert_parallel_size"}).value_or(1);
  job.stated["ep"] = fmt::format("{:.0f}", settings.Switch({"enable_expert_parallel"}) == true ? all_ranks : ep);
  if (const auto total = settings.Count({"max_running_requests"})) {
    job.stated["max-seqs"] = std::to_string(std::max(1, *total / groups));
  }
}

void AddFormats(const Settings& settings, RecordedJob& job) {
  // Other names, such as compressed-tensors, leave the format to the checkpoint.
  const std::string weights = settings.Text({"quantization"});
  if (Holds(weights, "fp8")) job.inferred["weights"] = "fp8";
  if (Holds(weights, "nvfp4") || Holds(weights, "modelopt_fp4")) job.inferred["weights"] = "nvfp4";
  if (Holds(weights, "awq") || Holds(weights, "gptq")) job.inferred["weights"] = "int4";
  if (Holds(settings.Text({"kv_cache_dtype"}), "fp8")) job.stated["kv"] = "fp8";
}

void AddSpeculation(const Settings& settings, RecordedJob& job) {
  const std::optional<int> drafts =
      settings.Count({"num_speculative_tokens", "num_spec_tokens", "speculative_num_steps"});
  if (!drafts) return;
  const std::string method = settings.Text({"speculative_algorithm", "method"});
  // SGLang runs a model's own MTP layers as EAGLE, with no draft model of another name.
  const std::string draft_model = settings.Text({"speculative_draft_model_path"});
  const bool own_layers =
      settings.Mentions({"speculative_algorithm"}) && (draft_model.empty() || draft_model == job.model);
  job.stated["speculate"] = Holds(method, "ngram") ? "ngram" : Holds(method, "mtp") || own_layers ? "mtp" : "eagle";
  job.stated["draft-tokens"] = std::to_string(*drafts);
}

std::optional<double> MemoryShare(const Settings& settings) {
  if (const auto share = PrintedNumber(settings.Text({"gpu_memory_utilization", "mem_fraction_static"}))) return share;
  // trtllm-bench's "percentage" is 90 in some releases and 0.9 in others.
  const auto percentage = PrintedNumber(settings.Text({"kv_cache_percentage", "kv_memory_percentage"}));
  return percentage > 1 ? *percentage / 100 : percentage;
}

}  // namespace

RecordedJob JobOfEngine(const Settings& settings) {
  RecordedJob job{.model = settings.Text({"model_tag", "model_path", "model"}),
                  .kv_tokens = settings.Count({"max_total_num_tokens"})};
  if (settings.Mentions({"mem_fraction_static"})) job.stated["engine"] = "sglang";
  AddSplit(settings, job);
  AddFormats(settings, job);
  AddSpeculation(settings, job);
  if (const auto cap = settings.Count({"max_num_seqs", "max_batch_size", "max_runtime_batch_size"})) {
    job.stated["max-seqs"] = std::to_string(*cap);
  }
  if (const auto chunk =
          settings.Count({"max_num_batched_tokens", "chunked_prefill_size", "max_num_tokens", "max_runtime_tokens"})) {
    job.stated["chunk-tokens"] = std::to_string(*chunk);
  }
  if (const auto share = MemoryShare(settings)) job.stated["memory-share"] = fmt::format("{:.4g}", *share);
  if (const auto eager = settings.Switch({"enforce_eager", "disable_cuda_graph"})) {
    job.stated["cuda-graphs"] = *eager ? "off" : "on";
  }
  if (settings.Switch({"disable_radix_cache"}) == true || settings.Switch({"enable_prefix_caching"}) == false) {
    job.stated["prefix-hit"] = "0";
  }
  return job;
}

}  // namespace podplan::io
