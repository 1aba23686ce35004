aliases: [A100 40GB, A100 SXM4 40GB]
unless: [pcie]
system: hgx-a100-40gb
gpu:
  name: A100 40GB SXM
  generation: ampere
  memory: 40536 MiB                # CUDA runtime total, SuperBench
  memory_bandwidth: 1555 GB/s      # H100 whitepaper
  bf16: 312 TFLOP/s                # dense; H100 whitepaper
  watts: 400                       # H100 whitepaper
