aliases: [B300]
system: hgx-b300
gpu:
  name: B300
  generation: blackwell
  memory: 275040 MiB               # aiconfigurator
  memory_bandwidth: 7700 GB/s      # Blackwell brief
  bf16: 2250 TFLOP/s               # dense; aiconfigurator
  fp8: 4500 TFLOP/s                # dense; aiconfigurator
  fp4: 14000 TFLOP/s               # dense; Blackwell brief
  watts: 1100                      # Blackwell brief
