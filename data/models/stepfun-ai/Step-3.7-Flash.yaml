# Figures from aiconfigurator's copy of the config, with the published window heads, head gate and vision tower.
format: 2
name: stepfun-ai/Step-3.7-Flash
hidden: 4096
vocab: 128896
kv: bf16
layers: 45
pattern: [gqa_mlp, gqa_mlp_1 * 2, gqa_experts, gqa_experts_3, gqa_experts * 3, gqa_experts_3, gqa_experts * 3,
  gqa_experts_3, gqa_experts * 3, gqa_experts_3, gqa_experts * 3, gqa_experts_3, gqa_experts * 3, gqa_experts_3,
  gqa_experts * 3, gqa_experts_3, gqa_experts * 3, gqa_experts_3, gqa_experts * 3, gqa_experts_3, gqa_experts * 3,
  gqa_experts_3, gqa_experts * 3, gqa_experts_3]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      head_gate: true
      qk_norm: true
    - kind: mlp
      width: 11264
  gqa_mlp_1:
    - kind: gqa
      heads: 96
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      window: 512
      head_gate: true
      qk_norm: true
    - kind: mlp
      width: 11264
  gqa_experts:
    - kind: gqa
      heads: 96
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      window: 512
      head_gate: true
      qk_norm: true
    - kind: experts
      width: 1280
      experts: 288
      experts_per_token: 8
      shared_width: 1280
  gqa_experts_3:
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      head_gate: true
      qk_norm: true
    - kind: experts
      width: 1280
      experts: 288
      experts_per_token: 8
      shared_width: 1280
draft:
  layers: 3
  blocks:
    - kind: projection
      inputs: 2
    - kind: gqa
      heads: 96
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      window: 512
      head_gate: true
      qk_norm: true
    - kind: mlp
      width: 11264
encoder_params: 1743519744
