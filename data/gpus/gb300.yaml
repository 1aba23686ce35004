aliases: [GB300]
system: gb300-nvl72
gpu:
  name: GB300
  generation: blackwell
  memory: 284208 MiB               # aiconfigurator
  memory_bandwidth: 8000 GB/s      # Blackwell brief
  bf16: 2500 TFLOP/s               # dense; Blackwell brief
  fp8: 5000 TFLOP/s                # dense; Blackwell brief
  fp4: 15000 TFLOP/s               # dense; Blackwell brief
  watts: 1400                      # Blackwell brief
