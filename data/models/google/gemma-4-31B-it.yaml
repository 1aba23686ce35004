# Figures from the config of NVIDIA's NVFP4 conversion, without the quantisation.
format: 2
name: google/gemma-4-31B-it
hidden: 5376
vocab: 262144
max_context: 262144
tied_embeddings: true
kv: bf16
layers: 60
pattern: [gqa_mlp * 5, gqa_mlp_1]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 32
      kv_heads: 16
      head_dim: 256
      value_dim: 256
      window: 1024
      qk_norm: true
      post_norm: true
    - kind: mlp
      width: 21504
      post_norm: true
  gqa_mlp_1:
    - kind: gqa
      heads: 32
      kv_heads: 4
      head_dim: 512
      value_dim: 512
      qk_norm: true
      post_norm: true
      keys_are_values: true
    - kind: mlp
      width: 21504
      post_norm: true
encoder_params: 574728192
