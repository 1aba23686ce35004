# Figures from the config of NVIDIA's NVFP4 conversion, without the quantisation.
format: 2
name: Qwen/Qwen3.6-27B
hidden: 5120
vocab: 248320
max_context: 262144
kv: bf16
layers: 64
pattern: [linear_mlp * 3, gqa_mlp]
kinds:
  linear_mlp:
    - kind: linear
      heads: 48
      kv_heads: 16
      head_dim: 128
      value_dim: 128
      conv_kernel: 4
    - kind: mlp
      width: 17408
  gqa_mlp:
    - kind: gqa
      heads: 24
      kv_heads: 4
      head_dim: 256
      value_dim: 256
      output_gate: true
      qk_norm: true
    - kind: mlp
      width: 17408
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: gqa
      heads: 24
      kv_heads: 4
      head_dim: 256
      value_dim: 256
      output_gate: true
      qk_norm: true
    - kind: mlp
      width: 17408
encoder_params: 455897088
