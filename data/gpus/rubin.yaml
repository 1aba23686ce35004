aliases: [Rubin, Vera Rubin]
unless: [cpx, ultra]
system: vera-rubin-nvl72
gpu:
  name: Rubin
  generation: rubin
  announced: true
  memory: 288 GB                   # NVIDIA's product page, preliminary
  memory_bandwidth: 22000 GB/s     # NVIDIA's product page, preliminary
  bf16: 4000 TFLOP/s               # dense; NVIDIA's product page, preliminary
  fp8: 17500 TFLOP/s               # dense; NVIDIA's product page, preliminary
  fp4: 35000 TFLOP/s               # dense; NVIDIA's product page, preliminary
