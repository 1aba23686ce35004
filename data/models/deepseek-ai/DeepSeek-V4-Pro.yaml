# Figures from the config of its FP8 conversion, with the FP4 experts of DeepSeek's own.
format: 2
name: deepseek-ai/DeepSeek-V4-Pro
hidden: 7168
vocab: 129280
max_context: 1048576
kv: fp8
layers: 61
pattern: [hyper_compressed_experts * 2, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1, hyper_compressed_experts, hyper_compressed_experts_1, hyper_compressed_experts,
  hyper_compressed_experts_1]
kinds:
  hyper_compressed_experts:
    - kind: hyper
      streams: 4
    - kind: compressed
      heads: 128
      head_dim: 512
      rope_dim: 64
      q_rank: 1536
      output_groups: 16
      output_rank: 1024
      window: 128
      ratio: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: hyper
      streams: 4
    - kind: experts
      width: 3072
      experts: 384
      experts_per_token: 6
      shared_width: 3072
      weights: mxfp4
      except:
        shared_experts.up_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.gate_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.down_proj: fp8 group=128 rows=128 scale_bits=8
  hyper_compressed_experts_1:
    - kind: hyper
      streams: 4
    - kind: compressed
      heads: 128
      head_dim: 512
      rope_dim: 64
      q_rank: 1536
      output_groups: 16
      output_rank: 1024
      window: 128
      ratio: 4
      index_top_k: 1024
      index_heads: 64
      index_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: hyper
      streams: 4
    - kind: experts
      width: 3072
      experts: 384
      experts_per_token: 6
      shared_width: 3072
      weights: mxfp4
      except:
        shared_experts.up_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.gate_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.down_proj: fp8 group=128 rows=128 scale_bits=8
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: hyper
      streams: 4
    - kind: compressed
      heads: 128
      head_dim: 512
      rope_dim: 64
      q_rank: 1536
      output_groups: 16
      output_rank: 1024
      window: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: hyper
      streams: 4
    - kind: experts
      width: 3072
      experts: 384
      experts_per_token: 6
      shared_width: 3072
      weights: mxfp4
      except:
        shared_experts.up_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.gate_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.down_proj: fp8 group=128 rows=128 scale_bits=8
