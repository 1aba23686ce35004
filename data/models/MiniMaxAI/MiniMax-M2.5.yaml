# Figures from this model's Hugging Face config.json.
format: 2
name: MiniMaxAI/MiniMax-M2.5
hidden: 3072
vocab: 200064
max_context: 196608
kv: bf16
layers: 62
pattern: [gqa_experts]
kinds:
  gqa_experts:
    - kind: gqa
      heads: 48
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      qk_norm: true
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: experts
      width: 1536
      experts: 256
      experts_per_token: 8
      weights: fp8 group=128 rows=128 scale_bits=32
