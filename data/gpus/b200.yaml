aliases: [B200]
system: hgx-b200
gpu:
  name: B200
  generation: blackwell
  memory: 183359 MiB               # nvidia-smi, TensorRT-LLM issue 10278
  memory_bandwidth: 7700 GB/s      # Blackwell brief
  bf16: 2250 TFLOP/s               # dense; aiconfigurator
  fp8: 4500 TFLOP/s                # dense; aiconfigurator
  fp4: 9000 TFLOP/s                # dense; aiconfigurator
  watts: 1000                      # Blackwell brief
