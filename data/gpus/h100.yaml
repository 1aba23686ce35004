aliases: [H100, H100 80GB HBM3]
unless: [pcie, nvl]
system: hgx-h100
gpu:
  name: H100 SXM
  generation: hopper
  memory: 81559 MiB                # nvidia-smi
  memory_bandwidth: 3350 GB/s      # AI Infra textbook; the H100 whitepaper has 3352
  bf16: 989.4 TFLOP/s              # dense; H100 whitepaper
  fp8: 1978.9 TFLOP/s              # dense; H100 whitepaper
  watts: 700                       # H100 whitepaper
