aliases: [A100, A100 80GB, A100 SXM4 80GB]
unless: [pcie]
system: hgx-a100
gpu:
  name: A100 80GB SXM
  generation: ampere
  memory: 81920 MiB                # nvidia-smi
  memory_bandwidth: 2039 GB/s      # ml-engineering
  bf16: 312 TFLOP/s                # dense; H100 whitepaper
  watts: 400                       # ml-engineering
