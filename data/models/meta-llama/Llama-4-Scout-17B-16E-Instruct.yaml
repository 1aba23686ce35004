# Figures from this model's Hugging Face config.json.
format: 2
name: meta-llama/Llama-4-Scout-17B-16E-Instruct
hidden: 5120
vocab: 202048
max_context: 10485760
kv: bf16
layers: 48
pattern: [gqa_experts * 3, gqa_experts_1]
kinds:
  gqa_experts:
    - kind: gqa
      heads: 40
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      window: 8192
      qk_norm: true
    - kind: experts
      width: 8192
      experts: 16
      experts_per_token: 1
      shared_width: 8192
  gqa_experts_1:
    - kind: gqa
      heads: 40
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      qk_norm: true
    - kind: experts
      width: 8192
      experts: 16
      experts_per_token: 1
      shared_width: 8192
