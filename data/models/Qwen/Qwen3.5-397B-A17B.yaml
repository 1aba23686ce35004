# Figures from this model's Hugging Face config.json.
format: 2
name: Qwen/Qwen3.5-397B-A17B
hidden: 4096
vocab: 248320
max_context: 262144
kv: bf16
layers: 60
pattern: [linear_experts * 3, gqa_experts]
kinds:
  linear_experts:
    - kind: linear
      heads: 64
      kv_heads: 16
      head_dim: 128
      value_dim: 128
      conv_kernel: 4
    - kind: experts
      width: 1024
      experts: 512
      experts_per_token: 10
      shared_width: 1024
      shared_gate: true
  gqa_experts:
    - kind: gqa
      heads: 32
      kv_heads: 2
      head_dim: 256
      value_dim: 256
      output_gate: true
      qk_norm: true
    - kind: experts
      width: 1024
      experts: 512
      experts_per_token: 10
      shared_width: 1024
      shared_gate: true
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: gqa
      heads: 32
      kv_heads: 2
      head_dim: 256
      value_dim: 256
      output_gate: true
      qk_norm: true
    - kind: experts
      width: 1024
      experts: 512
      experts_per_token: 10
      shared_width: 1024
      shared_gate: true
encoder_params: 451178496
