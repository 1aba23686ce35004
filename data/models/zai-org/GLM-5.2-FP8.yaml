# Figures from this model's Hugging Face config.json.
format: 2
name: zai-org/GLM-5.2-FP8
hidden: 6144
vocab: 154880
max_context: 1048576
kv: bf16
layers: 78
pattern: [mla_mlp * 3, mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2,
  mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3,
  mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2,
  mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3,
  mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2, mla_experts * 3, mla_experts_2,
  mla_experts * 3, mla_experts_2, mla_experts * 3]
kinds:
  mla_mlp:
    - kind: mla
      heads: 64
      head_dim: 192
      value_dim: 256
      q_rank: 2048
      kv_rank: 512
      rope_dim: 64
      index_top_k: 2048
      index_heads: 32
      index_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: mlp
      width: 12288
      weights: fp8 group=128 rows=128 scale_bits=32
  mla_experts:
    - kind: mla
      heads: 64
      head_dim: 192
      value_dim: 256
      q_rank: 2048
      kv_rank: 512
      rope_dim: 64
      index_top_k: 2048
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      shared_width: 2048
      weights: fp8 group=128 rows=128 scale_bits=32
  mla_experts_2:
    - kind: mla
      heads: 64
      head_dim: 192
      value_dim: 256
      q_rank: 2048
      kv_rank: 512
      rope_dim: 64
      index_top_k: 2048
      index_heads: 32
      index_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      shared_width: 2048
      weights: fp8 group=128 rows=128 scale_bits=32
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: mla
      heads: 64
      head_dim: 192
      value_dim: 256
      q_rank: 2048
      kv_rank: 512
      rope_dim: 64
      index_top_k: 2048
      index_heads: 32
      index_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      shared_width: 2048
      weights: fp8 group=128 rows=128 scale_bits=32
