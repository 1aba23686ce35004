aliases: [RTX PRO 6000]
unless: [workstation]
system: rtx-pro-6000
gpu:
  name: RTX PRO 6000 Server
  generation: blackwell_rtx
  memory: 97887 MiB                # aiconfigurator
  memory_bandwidth: 1597 GB/s      # the datasheet, through the AI Infra textbook
  bf16: 467.8 TFLOP/s              # dense; aiconfigurator
  fp8: 935.6 TFLOP/s               # dense; aiconfigurator
  fp4: 1871 TFLOP/s                # dense; aiconfigurator
  watts: 600                       # AI Infra textbook
