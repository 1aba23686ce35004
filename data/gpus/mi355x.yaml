aliases: [MI355X]
system: mi355x
gpu:
  name: MI355X
  generation: cdna4
  memory: 288 GiB                  # ml-engineering's 288 GB; guess: binary units, as for MI300X
  memory_bandwidth: 8000 GB/s      # ml-engineering
  bf16: 2500 TFLOP/s               # dense; ml-engineering
  fp8: 5000 TFLOP/s                # dense; ml-engineering
  fp4: 10100 TFLOP/s               # dense; ml-engineering
  watts: 1400                      # ml-engineering
