aliases: [GB200]
system: gb200-nvl72
gpu:
  name: GB200
  generation: blackwell
  memory: 189471 MiB               # aiconfigurator
  memory_bandwidth: 8000 GB/s      # Blackwell brief
  bf16: 2500 TFLOP/s               # dense; Blackwell brief
  fp8: 5000 TFLOP/s                # dense; Blackwell brief
  fp4: 10000 TFLOP/s               # dense; Blackwell brief
  watts: 1200                      # Blackwell brief
