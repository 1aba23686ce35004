aliases: [RTX 4090, "4090"]
unless: [laptop, d]
system: rtx-4090
gpu:
  name: RTX 4090
  generation: ada
  memory: 24564 MiB                # nvidia-smi
  memory_bandwidth: 1008 GB/s      # AI Infra textbook
  bf16: 165.2 TFLOP/s              # dense, summed in FP32; AI Infra textbook
  fp8: 330.3 TFLOP/s               # dense, summed in FP32; NVIDIA's whitepaper, at second hand
  matmul_share: 0.98               # users' PyTorch timings
  watts: 450                       # AI Infra textbook
