# Figures from the config of NVIDIA's NVFP4 conversion, without the quantisation.
format: 2
name: nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-BF16
hidden: 4096
vocab: 131072
max_context: 262144
kv: bf16
layers: 88
pattern: [mamba2, experts, mamba2, experts, mamba2, experts, mamba2, gqa, experts, mamba2, experts, mamba2, experts,
  mamba2, experts, mamba2, gqa, experts, mamba2, experts, mamba2, experts, mamba2, experts, mamba2, gqa, experts,
  mamba2, experts, mamba2, experts, mamba2, experts, mamba2, experts, mamba2, gqa, experts, mamba2, experts, mamba2,
  experts, mamba2, experts, mamba2, experts, mamba2, gqa, experts, mamba2, experts, mamba2, experts, mamba2, experts,
  mamba2, experts, mamba2, gqa, experts, mamba2, experts, mamba2, experts, mamba2, experts, mamba2, experts, mamba2,
  gqa, experts, mamba2, experts, mamba2, experts, mamba2, experts, mamba2, gqa, experts, mamba2, experts]
kinds:
  mamba2:
    - kind: mamba2
      heads: 128
      head_dim: 64
      state_dim: 128
      groups: 8
      conv_kernel: 4
  experts:
    - kind: experts
      width: 2688
      experts: 512
      experts_per_token: 22
      shared_width: 5376
      latent: 1024
      gated: false
  gqa:
    - kind: gqa
      heads: 32
      kv_heads: 2
      head_dim: 128
      value_dim: 128
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: gqa
      heads: 32
      kv_heads: 2
      head_dim: 128
      value_dim: 128
    - kind: experts
      width: 2688
      experts: 512
      experts_per_token: 22
      shared_width: 5376
      latent: 1024
      gated: false
