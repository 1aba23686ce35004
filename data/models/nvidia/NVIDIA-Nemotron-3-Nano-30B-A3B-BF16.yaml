# Figures from this model's Hugging Face config.json.
format: 2
name: nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16
hidden: 2688
vocab: 131072
max_context: 262144
kv: bf16
layers: 52
pattern: [mamba2, experts, mamba2, experts, mamba2, gqa, experts, mamba2, experts, mamba2, experts, mamba2, gqa,
  experts, mamba2, experts, mamba2, experts, mamba2, gqa, experts, mamba2, experts, mamba2, experts, mamba2, gqa,
  experts, mamba2, experts, mamba2, experts, mamba2, gqa, experts, mamba2, experts, mamba2, experts, mamba2, experts,
  mamba2, gqa, experts, mamba2, experts, mamba2, experts]
kinds:
  mamba2:
    - kind: mamba2
      heads: 64
      head_dim: 64
      state_dim: 128
      groups: 8
      conv_kernel: 4
  experts:
    - kind: experts
      width: 1856
      experts: 128
      experts_per_token: 6
      shared_width: 3712
      gated: false
  gqa:
    - kind: gqa
      heads: 32
      kv_heads: 2
      head_dim: 128
      value_dim: 128
