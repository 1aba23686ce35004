# Figures from this model's Hugging Face config.json.
format: 2
name: google/gemma-3-12b-it
hidden: 3840
vocab: 262208
max_context: 131072
tied_embeddings: true
kv: bf16
layers: 48
pattern: [gqa_mlp * 5, gqa_mlp_1]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 16
      kv_heads: 8
      head_dim: 256
      value_dim: 256
      window: 1024
      qk_norm: true
      post_norm: true
    - kind: mlp
      width: 15360
      post_norm: true
  gqa_mlp_1:
    - kind: gqa
      heads: 16
      kv_heads: 8
      head_dim: 256
      value_dim: 256
      qk_norm: true
      post_norm: true
    - kind: mlp
      width: 15360
      post_norm: true
encoder_params: 415494144
