aliases: [MI325X]
system: mi325x
gpu:
  name: MI325X
  generation: cdna3
  memory: 256 GiB                  # ml-engineering's 256 GB; guess: binary units, as for MI300X
  memory_bandwidth: 6000 GB/s      # ml-engineering
  bf16: 1300 TFLOP/s               # dense; ml-engineering
  fp8: 2610 TFLOP/s                # dense; ml-engineering
  matmul_share: 0.60               # ml-engineering
  watts: 1000                      # ml-engineering
