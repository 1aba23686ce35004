aliases: [GH200]
unless: [144g, 144gb]
system: gh200
gpu:
  name: GH200
  generation: hopper
  memory: 97871 MiB                # 96 GB in the Alps documentation; guess: as H20
  memory_bandwidth: 4000 GB/s      # ml-engineering
  bf16: 989 TFLOP/s                # dense; ml-engineering
  fp8: 1979 TFLOP/s                # dense; ml-engineering
  watts: 660                       # the whole module, as capped on Alps
