# Figures from this model's Hugging Face config.json.
format: 2
name: openai/gpt-oss-120b
hidden: 2880
vocab: 201088
max_context: 131072
kv: bf16
layers: 36
pattern: [gqa_experts, gqa_experts_1]
kinds:
  gqa_experts:
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 64
      value_dim: 64
      window: 128
      bias: true
    - kind: experts
      width: 2880
      experts: 128
      experts_per_token: 4
      bias: true
      weights: mxfp4
  gqa_experts_1:
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 64
      value_dim: 64
      bias: true
    - kind: experts
      width: 2880
      experts: 128
      experts_per_token: 4
      bias: true
      weights: mxfp4
