#include "io/results/engine_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podplan::io {
namespace {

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
  if (const auto cp = settings.Count({"decode_context_parallel_size", "dcp_size"}); cp > 1) {
    job.stated["cp"] = std::to_string(*cp);
  }
  if (const auto total = settings.Count({"max_running_requests"})) {
    job.stated["max-seqs"] = std::to_string(std::max(1, *total / groups));
  }
}

void AddFormats(const Settings& settings, RecordedJob& job) {
  // Other names, such as compressed-tensors, leave the format to the checkpoint.
  const std::string weights = settings.Text({"quantization"});
  if (HasCaseless(weights, "fp8")) job.inferred["weights"] = "fp8";
  if (HasCaseless(weights, "nvfp4") || HasCaseless(weights, "modelopt_fp4")) job.inferred["weights"] = "nvfp4";
  if (HasCaseless(weights, "mxfp4")) job.inferred["weights"] = "mxfp4";
  if (HasCaseless(weights, "awq") || HasCaseless(weights, "gptq") || HasCaseless(weights, "w4afp8"))
    job.inferred["weights"] = "int4";
  if (HasCaseless(settings.Text({"kv_cache_dtype"}), "fp8")) job.stated["kv"] = "fp8";
}

void AddSpeculation(const Settings& settings, RecordedJob& job) {
  const bool sglang = settings.Mentions({"speculative_algorithm"});
  const std::string method = settings.Text({"speculative_algorithm", "decoding_type", "method"});
  std::optional<int> drafts = settings.Count({"num_speculative_tokens", "num_spec_tokens", "speculative_num_steps",
                                              "max_draft_len", "num_nextn_predict_layers"});
  if (sglang ? method.empty() : !drafts) {
    if (sglang || settings.Switch({"speculates"}) == false) job.stated["speculate"] = "none";
    return;
  }
  // These draft a whole block in one step. The block starts with the last token that was accepted.
  const bool in_blocks = HasCaseless(method, "ngram") || HasCaseless(method, "dflash");
  if (const auto block = settings.Count({"speculative_num_draft_tokens"}); block > 1 && (in_blocks || !drafts)) {
    drafts = *block - 1;
  }
  // SGLang runs a model's own MTP layers as EAGLE, with no draft model of another name.
  const std::string draft_model = settings.Text({"speculative_draft_model_path"});
  const bool own_layers = sglang && !in_blocks && (draft_model.empty() || draft_model == job.model);
  job.stated["speculate"] = HasCaseless(method, "ngram")               ? "ngram"
                            : HasCaseless(method, "mtp") || own_layers ? "mtp"
                                                                       : "eagle";
  if (drafts) job.stated["draft-tokens"] = std::to_string(*drafts);
}

// Its other settings are not those of the pool that decodes.
RecordedJob PrefillPoolOf(const RecordedJob& job) {
  RecordedJob pool{.stated = {{"mode", "disaggregated"}}, .model = job.model};
  for (const std::string size : {"tp", "pp", "ep", "attention-dp", "replicas"}) {
    if (job.stated.contains(size)) pool.stated["prefill-" + size] = job.stated.at(size);
  }
  return pool;
}

std::optional<double> MemoryShare(const Settings& settings) {
  const auto share =
      PrintedNumber(settings.Text({"gpu_memory_utilization", "mem_fraction_static", "free_gpu_memory_fraction"}));
  if (share) return share;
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
  if (HasCaseless(settings.Text({"cudagraph_mode"}), "none")) job.stated["cuda-graphs"] = "off";
  if (settings.Switch({"disable_radix_cache"}) == true ||
      settings.Switch({"enable_prefix_caching", "enable_block_reuse"}) == false) {
    job.stated["prefix-hit"] = "0";
  }
  const std::string role = settings.Text({"disaggregation_mode"});
  if (role == "decode") job.stated["mode"] = "disaggregated";
  return role == "prefill" ? PrefillPoolOf(job) : job;
}

void AddEngineArguments(std::string_view line, Settings& settings) {
  if (const auto cache = TextAfter(line, "kv_cache_config=KvCacheConfig(")) {
    Settings own;
    own.AddAll(cache->substr(0, cache->find(')')));
    settings.Add("kv_cache_dtype", own.Text({"dtype"}));
  }
  if (const auto drafter = TextAfter(line, "speculative_config=")) {
    const std::string_view name = drafter->substr(0, drafter->find_first_of("(, "));
    settings.Add("speculates", name == "None" ? "false" : "true");
    if (name.ends_with("DecodingConfig")) settings.Add("decoding_type", name);
  }
  if (TextAfter(line, " cuda_graph_config=None") && TextAfter(line, "kv_cache_config=")) {
    settings.Add("disable_cuda_graph", "true");
  }
  if (const auto path = TextAfter(line, "model=PosixPath('"); path && line.find("model=") == line.find("model=Posix")) {
    settings.Add("model", path->substr(0, path->find('\'')));
  }
  settings.AddAll(line);
}

bool IsPrefillPool(const RecordedJob& job) { return job.stated.contains("prefill-tp") && !job.stated.contains("tp"); }

}  // namespace podplan::io
