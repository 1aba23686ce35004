aliases: [L40S]
system: pcie-l40s
gpu:
  name: L40S
  generation: ada
  memory: 46068 MiB                # nvidia-smi
  memory_bandwidth: 864 GB/s       # aiconfigurator
  bf16: 362 TFLOP/s                # dense; aiconfigurator
  fp8: 733 TFLOP/s                 # dense; aiconfigurator
  watts: 350                       # AI Infra textbook
