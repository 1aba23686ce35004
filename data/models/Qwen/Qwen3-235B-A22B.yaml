# Figures from this model's Hugging Face config.json.
format: 2
name: Qwen/Qwen3-235B-A22B
hidden: 4096
vocab: 151936
max_context: 40960
kv: bf16
layers: 94
pattern: [gqa_experts]
kinds:
  gqa_experts:
    - kind: gqa
      heads: 64
      kv_heads: 4
      head_dim: 128
      value_dim: 128
      qk_norm: true
    - kind: experts
      width: 1536
      experts: 128
      experts_per_token: 8
