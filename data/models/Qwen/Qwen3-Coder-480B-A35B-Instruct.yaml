# Figures from this model's Hugging Face config.json.
format: 2
name: Qwen/Qwen3-Coder-480B-A35B-Instruct
hidden: 6144
vocab: 151936
max_context: 262144
kv: bf16
layers: 62
pattern: [gqa_experts]
kinds:
  gqa_experts:
    - kind: gqa
      heads: 96
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      qk_norm: true
    - kind: experts
      width: 2560
      experts: 160
      experts_per_token: 8
