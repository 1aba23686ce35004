aliases: [MI300X]
system: mi300x
gpu:
  name: MI300X
  generation: cdna3
  memory: 196592 MiB               # vendor tool
  memory_bandwidth: 5300 GB/s      # ml-engineering
  bf16: 1307 TFLOP/s               # dense; ml-engineering
  fp8: 2610 TFLOP/s                # dense; ml-engineering
  watts: 750                       # ml-engineering
