aliases: [GB10]
system: dgx-spark
gpu:
  name: GB10
  generation: blackwell_rtx
  memory: 120 GB                   # 128 GB shared with the CPU; guess: the system takes 8
  memory_bandwidth: 273 GB/s       # ai-infrastructure.net
  bf16: 125 TFLOP/s                # guess: a quarter of FP4, as on the RTX PRO 6000
  fp8: 250 TFLOP/s                 # guess: half of FP4
  fp4: 500 TFLOP/s                 # dense: half the 1000 sparse of ai-infrastructure.net
  watts: 140                       # ai-infrastructure.net
