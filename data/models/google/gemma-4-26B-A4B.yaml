# Figures from this model's Hugging Face config.json.
format: 2
name: google/gemma-4-26B-A4B
hidden: 2816
vocab: 262144
max_context: 262144
tied_embeddings: true
kv: bf16
layers: 30
pattern: [gqa_experts * 5, gqa_experts_1]
kinds:
  gqa_experts:
    - kind: gqa
      heads: 16
      kv_heads: 8
      head_dim: 256
      value_dim: 256
      window: 1024
      qk_norm: true
      post_norm: true
    - kind: experts
      width: 704
      experts: 128
      experts_per_token: 8
      shared_width: 2112
      post_norm: true
  gqa_experts_1:
    - kind: gqa
      heads: 16
      kv_heads: 2
      head_dim: 512
      value_dim: 512
      qk_norm: true
      post_norm: true
      keys_are_values: true
    - kind: experts
      width: 704
      experts: 128
      experts_per_token: 8
      shared_width: 2112
      post_norm: true
encoder_params: 571779072
