aliases: [H20]
unless: [3e]
system: hgx-h20
gpu:
  name: H20
  generation: hopper
  memory: 97871 MiB                # nvidia-smi, Arthur Chiao's notes
  memory_bandwidth: 4000 GB/s      # Arthur Chiao's data sheets
  bf16: 148 TFLOP/s                # dense; Arthur Chiao's data sheets; no vendor figure
  fp8: 296 TFLOP/s                 # dense; Arthur Chiao's data sheets; no vendor figure
  matmul_share: 0.96               # users' PyTorch timings
  watts: 500                       # Arthur Chiao's data sheets
