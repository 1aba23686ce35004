# Figures from this model's Hugging Face config.json.
format: 2
name: mistralai/Mixtral-8x22B-Instruct-v0.1
hidden: 6144
vocab: 32768
max_context: 65536
kv: bf16
layers: 56
pattern: [gqa_experts]
kinds:
  gqa_experts:
    - kind: gqa
      heads: 48
      kv_heads: 8
      head_dim: 128
      value_dim: 128
    - kind: experts
      width: 16384
      experts: 8
      experts_per_token: 2
