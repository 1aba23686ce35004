# Figures from this model's Hugging Face config.json.
format: 2
name: mistralai/Mixtral-8x7B-Instruct-v0.1
hidden: 4096
vocab: 32000
max_context: 32768
kv: bf16
layers: 32
pattern: [gqa_experts]
kinds:
  gqa_experts:
    - kind: gqa
      heads: 32
      kv_heads: 8
      head_dim: 128
      value_dim: 128
    - kind: experts
      width: 14336
      experts: 8
      experts_per_token: 2
