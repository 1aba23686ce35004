aliases: [RTX 5090, "5090"]
unless: [laptop, d]
system: rtx-5090
gpu:
  name: RTX 5090
  generation: blackwell_rtx
  memory: 32 GiB                   # AI Infra textbook's 32 GB; guess: binary units
  memory_bandwidth: 1792 GB/s      # AI Infra textbook
  bf16: 209.5 TFLOP/s              # dense, summed in FP32; NVIDIA's whitepaper, at second hand
  fp8: 419 TFLOP/s                 # dense, summed in FP32; NVIDIA's whitepaper, at second hand
  fp4: 1676 TFLOP/s                # dense, summed in FP32; NVIDIA's whitepaper, at second hand
  matmul_share: 0.98               # guess: as RTX 4090
  watts: 575                       # AI Infra textbook
