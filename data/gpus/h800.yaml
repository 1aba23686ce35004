aliases: [H800]
unless: [pcie, nvl]
system: hgx-h800
gpu:
  name: H800 SXM
  generation: hopper
  memory: 81559 MiB                # guess: as H100
  memory_bandwidth: 3350 GB/s      # Arthur Chiao's data sheets
  bf16: 989 TFLOP/s                # dense; Arthur Chiao's data sheets
  fp8: 1979 TFLOP/s                # dense; guess: as H100
  watts: 700                       # guess: as H100
