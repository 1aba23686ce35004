aliases: [910C]
system: cloudmatrix384
gpu:
  name: Ascend 910C
  generation: ascend
  memory: 128 GiB                  # CloudMatrix384 paper; two dies
  memory_bandwidth: 3200 GB/s      # CloudMatrix384 paper
  bf16: 707.8 TFLOP/s              # dense; msmodeling; two dies
