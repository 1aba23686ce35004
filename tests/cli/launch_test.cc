#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "io/yaml.h"
#include "support/podplan.h"

namespace podplan::test {
namespace {

const std::string kLaunchQwen = "serve --model Qwen/Qwen3-32B --system hgx-h100 ";
const std::string kLaunchDeepSeek = "serve --model deepseek-ai/DeepSeek-V3 ";

std::string LaunchFor(const std::string& line) { return Podplan().Json(line)["plans"][0]["launch"].text(); }

void ExpectInLaunch(const std::string& text, std::initializer_list<const char*> parts) {
  for (const char* part : parts) EXPECT_TRUE(Contains(text, part)) << part << " is not in:\n" << text;
}

TEST(ServeLaunch, EachEngineCountsAttentionDpItsOwnWay) {
  const std::string wide =
      kLaunchDeepSeek + "--system hgx-h200 --gpus 16 --pp 1 --ep 16 --replicas 1 --concurrency 64 --kv fp8 --engine ";
  ExpectInLaunch(
      LaunchFor(wide + "vllm --tp 2 --attention-dp 8"),
      {"vllm serve deepseek-ai/DeepSeek-V3 --tensor-parallel-size 2", "--data-parallel-size 8",
       "--data-parallel-size-local 4", "--enable-expert-parallel", "deepep_low_latency", "--kv-cache-dtype fp8"});
  ExpectInLaunch(LaunchFor(wide + "sglang --tp 2 --attention-dp 8"),
                 {"--tp-size 16", "--dp-size 8 --enable-dp-attention", "--ep-size 16", "--nnodes 2",
                  "--chunked-prefill-size 65536"});
  ExpectInLaunch(LaunchFor(wide + "trtllm --tp 1 --attention-dp 16"),
                 {"--nodes 2 --ntasks 16", "--tp_size 16", "--ep_size 16", "enable_attention_dp: true"});
}

TEST(ServeLaunch, SeparatePoolsComeWithARouter) {
  const std::string pools = kLaunchQwen + "--tp 4 --pp 1 --replicas 1 --prefill-tp 2 --concurrency 16 --engine ";
  ExpectInLaunch(LaunchFor(pools + "vllm"), {"kv_producer", "kv_consumer", "vllm-router --vllm-pd-disaggregation"});
  ExpectInLaunch(LaunchFor(pools + "sglang"), {"--disaggregation-mode prefill", "--pd-disaggregation"});
  ExpectInLaunch(LaunchFor(pools + "trtllm"), {"cache_transceiver_config", "trtllm-serve disaggregated"});
}

TEST(ServeLaunch, NamesACheckpointOnlyWhereThereIsOne) {
  ExpectInLaunch(LaunchFor(kLaunchQwen + "--gpus 1 --weights fp8"),
                 {"checkpoint of this model in fp8", "vllm serve \"$MODEL\""});
  Podplan podplan;
  podplan.files.Write("my $(model)/config.json",
                      R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 512, "vocab_size": 1000,
                          "num_attention_heads": 4, "intermediate_size": 1024})");
  const Value result = podplan.Json("serve --model 'my $(model)' --system hgx-h100 --gpus 1");
  ExpectInLaunch(result["plans"][0]["launch"].text(), {"vllm serve 'my $(model)'"});
}

TEST(ServeLaunch, SaysWhatItWasWrittenForAndListensWhereClientsCanReach) {
  for (const std::string engine : {"vllm", "sglang", "trtllm"}) {
    ExpectInLaunch(LaunchFor(fmt::format("{}--gpus 2 --tp 2 --engine {}", kLaunchQwen, engine)),
                   {"# Written for", "has not been run on a cluster", "--host 0.0.0.0 --port 8000"});
    ExpectInLaunch(LaunchFor(fmt::format("{}--tp 2 --pp 1 --replicas 4 --engine {}", kLaunchQwen, engine)),
                   {"start 4", R"(--host "$HOST" --port "$PORT")", "--worker-urls"});
  }
}

TEST(ServeLaunch, EmitsWhatMakesAPlanStart) {
  const std::string wide = " --gpus 16 --tp 1 --pp 1 --attention-dp 16 --ep 16 --replicas 1 --concurrency 64 --engine ";
  ExpectInLaunch(LaunchFor(kLaunchDeepSeek + "--system hgx-h200" + wide + "vllm"),
                 {"NVSHMEM_QP_DEPTH=2048", "--max-num-batched-tokens 512"});
  ExpectInLaunch(LaunchFor(kLaunchDeepSeek + "--system mi300x" + wide + "vllm"),
                 {"VLLM_ROCM_USE_AITER=1", "mori_low_latency"});
  ExpectInLaunch(LaunchFor(kLaunchDeepSeek + "--system mi300x" + wide + "sglang"),
                 {"SGLANG_MORI_NUM_MAX_DISPATCH_TOKENS_PER_RANK=", "--moe-dense-tp-size 1", "--enable-dp-lm-head"});
  ExpectInLaunch(LaunchFor("serve --model Qwen/Qwen3-235B-A22B --system hgx-h200" + wide + "sglang"),
                 {"--moe-runner-backend deep_gemm"});
  ExpectInLaunch(LaunchFor("serve --model nvidia/DeepSeek-V3.1-NVFP4 --system hgx-h200 --tp 8 --pp 1 --engine trtllm"),
                 {"backend: MARLIN", "allowed_backends: [marlin]"});
  ExpectInLaunch(LaunchFor("serve --model Qwen/Qwen3.5-397B-A17B --system hgx-h200 --gpus 16 --mode disaggregated"),
                 {"VLLM_SSM_CONV_STATE_LAYOUT=DS"});
  ExpectInLaunch(LaunchFor(kLaunchQwen + "--tp 8 --input 50000"), {"VLLM_ALLOW_LONG_MAX_MODEL_LEN=1"});
}

TEST(ServeLaunch, KvCrossesNvlinkWhereItWasPricedSo) {
  const std::string pools =
      "serve --model Qwen/Qwen3-32B --tp 4 --pp 1 --replicas 1 --prefill-tp 4 --prefill-pp 1 "
      "--prefill-replicas 1 --concurrency 16 --system ";
  ExpectInLaunch(LaunchFor(pools + "gb200-nvl72"), {"UCX_CUDA_IPC_ENABLE_MNNVL=y", "--enable-cumem-allocator"});
  ExpectInLaunch(LaunchFor(pools + "gb200-nvl72 --engine sglang"), {"MEM_POOL=NVLINK", "MC_FORCE_MNNVL=True"});
  ExpectInLaunch(LaunchFor(pools + "hgx-h100 --engine sglang"), {"MEM_POOL=INTRA_NODE_NVLINK"});
}

TEST(ServeLaunch, RepeatsTheDraftsAndRedundantExpertsThatWerePriced) {
  const std::string question =
      kLaunchDeepSeek +
      "--system hgx-b200 --tp 1 --pp 1 --attention-dp 16 --ep 16 --replicas 1 "
      "--concurrency 64 --max-seqs 200 --speculate mtp --draft-tokens 2 --redundant-experts 16 --engine ";
  ExpectInLaunch(LaunchFor(question + "vllm"),
                 {R"({"method":"mtp","num_speculative_tokens":2})", R"({"num_redundant_experts":16})",
                  "--max-num-seqs 200", "--max-num-batched-tokens 600", "--max-cudagraph-capture-size"});
  ExpectInLaunch(LaunchFor(question + "sglang"),
                 {"--speculative-num-steps 2", "--speculative-num-draft-tokens 3", "--ep-num-redundant-experts 16",
                  "TOKENS_PER_RANK=600", "--cuda-graph-max-bs-decode 200"});
  ExpectInLaunch(LaunchFor(question + "trtllm"), {"decoding_type: MTP, max_draft_len: 2", "num_slots: 272"});
}

const std::string kLaunchPools =
    kLaunchQwen + "--tp 4 --pp 1 --replicas 3 --prefill-tp 2 --prefill-pp 1 --prefill-replicas 3 --concurrency 16 ";

TEST(ServeLaunch, SlurmGivesEachReplicaItsOwnGpusAndPorts) {
  const Outcome outcome = Podplan().Run(kLaunchPools + "--launcher slurm");
  EXPECT_TRUE(outcome.out.starts_with("#!/bin/bash\n#SBATCH")) << outcome.out;
  ExpectInLaunch(outcome.out, {"--nodes=3", "start decode 0 1 0,1,2,3 8100 5600", "start decode 0 1 4,5,6,7 12100 5664",
                               "start decode 1 1 0,1,2,3 ", "start prefill 1 1 4,5 ", "start prefill 1 1 6,7 ",
                               "start prefill 2 1 0,1 ", R"(PREFILL+=" ${NODES[2]}:8100")", "vllm-router"});
  ExpectInLaunch(
      LaunchFor(kLaunchDeepSeek + "--system gb200-nvl72 --tp 1 --pp 1 --attention-dp 16 --ep 16 --replicas 8 "
                                  "--concurrency 512 --launcher slurm"),
      {"--nodes=32", "--segment=4", "start server 28 4 "});
}

std::vector<Value> ManifestsOf(std::string text) {
  std::vector<Value> manifests;
  for (std::size_t end = 0; end != std::string::npos; text.erase(0, end + 5)) {
    end = text.find("\n---\n");
    manifests.push_back(io::ParseYaml(text.substr(0, end), "manifest"));
  }
  return manifests;
}

TEST(ServeLaunch, PodsDoNotCountOnSeeingEachOthersGpus) {
  const std::string pools = kLaunchQwen + "--gpus 8 --engine sglang --mode disaggregated --launcher ";
  EXPECT_TRUE(Contains(LaunchFor(pools + "slurm"), "INTRA_NODE_NVLINK"));
  EXPECT_FALSE(Contains(LaunchFor(pools + "kubernetes"), "INTRA_NODE_NVLINK"));
}

TEST(ServeLaunch, BenchmarksWithoutACacheDoNotSwampAPlanThatHasOne) {
  const Value planned =
      Podplan().Json(kLaunchQwen + "--rate 20 --input 8000 --prefix-hit 80% --tpot 30ms")["benchmarks"][1];
  EXPECT_TRUE(planned["command"].text().ends_with("--request-rate 4")) << planned["command"].text();
  EXPECT_LT(planned["ttft_s"].number(), 5);
}

TEST(ServeLaunch, KubernetesGetsALeaderWorkerSetOnlyForReplicasThatSpanNodes) {
  const std::vector<Value> manifests = ManifestsOf(LaunchFor(
      kLaunchDeepSeek +
      "--system hgx-h200 --engine sglang --tp 1 --pp 1 --attention-dp 16 --ep 16 --replicas 2 "
      "--prefill-tp 8 --prefill-pp 1 --prefill-attention-dp 1 --prefill-replicas 3 --concurrency 64 --launcher k8s"));
  std::vector<std::string> kinds;
  for (const Value& manifest : manifests) kinds.push_back(manifest["kind"].text());
  ASSERT_EQ(Join(kinds, " "), "Service StatefulSet LeaderWorkerSet Deployment Service");
  EXPECT_EQ(manifests[1]["spec"]["replicas"], "3");
  const Value& group = manifests[2]["spec"]["leaderWorkerTemplate"];
  EXPECT_EQ(group["size"], "2");
  const Value& worker = group["workerTemplate"]["spec"]["containers"][0];
  EXPECT_EQ(worker["resources"]["limits"]["nvidia.com/gpu"], "8");
  EXPECT_TRUE(worker["readinessProbe"].is_null());
  ExpectInLaunch(worker["command"][2].text(), {"NODE_RANK=$LWS_WORKER_INDEX", "--nnodes 2"});
  ExpectInLaunch(manifests[3]["spec"]["template"]["spec"]["containers"][0]["command"][2].text(),
                 {"deepseek-v3-prefill-%.0f.deepseek-v3-prefill:8100 5600' 0 2", "--pd-disaggregation"});
  EXPECT_EQ(manifests[4]["spec"]["selector"], manifests[3]["spec"]["template"]["metadata"]["labels"]);
}

TEST(ServeLaunch, AModelsNameStaysTextInEveryLauncher) {
  Podplan podplan;
  podplan.files.Write("7 $(x): \"y\"/config.json",
                      R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 512, "vocab_size": 1000,
                          "num_attention_heads": 4, "intermediate_size": 1024})");
  const std::string question = R"(serve --model '7 $(x): "y"' --system hgx-h100 --gpus 1 --launcher )";
  ExpectInLaunch(podplan.Run(question + "slurm").out, {R"(export MODEL='7 $(x): "y"')", "--job-name=x-y\n"});
  const Value pod = ManifestsOf(podplan.Run(question + "kubernetes").out)[1]["spec"]["template"]["spec"];
  EXPECT_EQ(pod["containers"][0]["env"][0]["value"], R"(7 $$(x): "y")");
}

TEST(ServeLaunch, IsSavedOnlyForAPlanThatWorks) {
  Podplan podplan;
  EXPECT_TRUE(Contains(podplan.Run(kLaunchPools + "--launcher slurm -o job.sh").out, "Wrote the launch to job.sh"));
  EXPECT_TRUE(podplan.files.IsFile("job.sh"));
  EXPECT_EQ(podplan.Run(kLaunchPools + "--tpot 1ms --launcher slurm -o slow.sh").status, 1);
  EXPECT_FALSE(podplan.files.IsFile("slow.sh"));
  EXPECT_TRUE(Contains(podplan.Refusal(kLaunchPools + "--launcher kubernetes --engine trtllm"), "--image: is needed"));
  EXPECT_TRUE(Contains(podplan.Refusal(kLaunchPools + "--image ours"), "no effect"));
}

}  // namespace
}  // namespace podplan::test
