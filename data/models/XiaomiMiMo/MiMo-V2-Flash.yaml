# Figures from this model's Hugging Face config.json.
format: 2
name: XiaomiMiMo/MiMo-V2-Flash
hidden: 4096
vocab: 152576
max_context: 262144
kv: bf16
layers: 48
pattern: [gqa_mlp, gqa_experts * 4, gqa_experts_2, gqa_experts * 5, gqa_experts_2, gqa_experts * 5, gqa_experts_2,
  gqa_experts * 5, gqa_experts_2, gqa_experts * 5, gqa_experts_2, gqa_experts * 5, gqa_experts_2, gqa_experts * 5,
  gqa_experts_2, gqa_experts * 5, gqa_experts_2]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 64
      kv_heads: 4
      head_dim: 192
      value_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: mlp
      width: 16384
      weights: fp8 group=128 rows=128 scale_bits=32
  gqa_experts:
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 192
      value_dim: 128
      window: 128
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      weights: fp8 group=128 rows=128 scale_bits=32
  gqa_experts_2:
    - kind: gqa
      heads: 64
      kv_heads: 4
      head_dim: 192
      value_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      weights: fp8 group=128 rows=128 scale_bits=32
draft:
  layers: 3
  blocks:
    - kind: projection
      inputs: 2
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 192
      value_dim: 128
      window: 128
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: mlp
      width: 16384
      weights: fp8 group=128 rows=128 scale_bits=32
