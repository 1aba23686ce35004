aliases: [H200]
unless: [nvl]
system: hgx-h200
gpu:
  name: H200 SXM
  generation: hopper
  memory: 141 GiB                  # aiconfigurator's assumption
  memory_bandwidth: 4800 GB/s      # ml-engineering
  bf16: 989 TFLOP/s                # dense; ml-engineering
  fp8: 1979 TFLOP/s                # dense; ml-engineering
  watts: 700                       # ml-engineering
