aliases: [910B, 910B1, 910B2, 910B3]
system: ascend-910b
gpu:
  name: Ascend 910B
  generation: ascend
  memory: 65536 MiB                # vendor tool, Arthur Chiao's notes
  memory_bandwidth: 1600 GB/s      # msmodeling
  bf16: 294.9 TFLOP/s              # dense; msmodeling; the middle bin of 245.8, 294.9 and 353.9
  watts: 400                       # Arthur Chiao's data sheets
