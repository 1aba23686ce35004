# Figures from this model's Hugging Face config.json.
format: 2
name: meta-llama/Llama-4-Maverick-17B-128E-Instruct
hidden: 5120
vocab: 202048
max_context: 1048576
kv: bf16
layers: 48
pattern: [gqa_mlp, gqa_experts, gqa_mlp, gqa_experts_2]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 40
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      window: 8192
    - kind: mlp
      width: 16384
  gqa_experts:
    - kind: gqa
      heads: 40
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      window: 8192
    - kind: experts
      width: 8192
      experts: 128
      experts_per_token: 1
      shared_width: 8192
  gqa_experts_2:
    - kind: gqa
      heads: 40
      kv_heads: 8
      head_dim: 128
      value_dim: 128
    - kind: experts
      width: 8192
      experts: 128
      experts_per_token: 1
      shared_width: 8192
