# Figures from this model's Hugging Face config.json.
format: 2
name: deepseek-ai/DeepSeek-V3.2
hidden: 7168
vocab: 129280
max_context: 163840
kv: bf16
layers: 61
pattern: [mla_mlp * 3, mla_experts * 58]
kinds:
  mla_mlp:
    - kind: mla
      heads: 128
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
      index_top_k: 2048
      index_heads: 64
      index_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: mlp
      width: 18432
      weights: fp8 group=128 rows=128 scale_bits=8
  mla_experts:
    - kind: mla
      heads: 128
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
      index_top_k: 2048
      index_heads: 64
      index_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      shared_width: 2048
      groups: 8
      groups_per_token: 4
      weights: fp8 group=128 rows=128 scale_bits=8
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: mla
      heads: 128
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
      index_top_k: 2048
      index_heads: 64
      index_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      shared_width: 2048
      groups: 8
      groups_per_token: 4
      weights: fp8 group=128 rows=128 scale_bits=8
