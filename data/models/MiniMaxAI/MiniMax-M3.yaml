# Figures from aiconfigurator's copy of the config, which lacks the vision tower.
format: 2
name: MiniMaxAI/MiniMax-M3
hidden: 6144
vocab: 200064
max_context: 1048576
kv: bf16
layers: 60
pattern: [gqa_mlp * 3, gqa_experts * 57]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 64
      kv_heads: 4
      head_dim: 128
      value_dim: 128
      qk_norm: true
    - kind: mlp
      width: 12288
  gqa_experts:
    - kind: gqa
      heads: 64
      kv_heads: 4
      head_dim: 128
      value_dim: 128
      index_top_k: 2048
      index_heads: 4
      index_dim: 128
      qk_norm: true
    - kind: experts
      width: 3072
      experts: 128
      experts_per_token: 4
      shared_width: 3072
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: gqa
      heads: 64
      kv_heads: 4
      head_dim: 128
      value_dim: 128
      index_top_k: 2048
      index_heads: 4
      index_dim: 128
      qk_norm: true
    - kind: experts
      width: 3072
      experts: 128
      experts_per_token: 4
      shared_width: 3072
