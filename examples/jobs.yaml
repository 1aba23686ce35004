# A mix of jobs for `podplan cluster --jobs`. Each key but name and weight is a flag of `serve` or `train`.
format: 1
jobs:
  - name: pretraining
    weight: 3
    model: Qwen/Qwen3-235B-A22B
    global-batch: 4096
    tokens: 10T
  - name: chat
    weight: 1
    model: deepseek-ai/DeepSeek-V3
    engine: sglang
    tpot: 50ms
  - name: assistant
    model: Qwen/Qwen3-32B
    input: 4000
    tpot: 30ms
    rate: 100    # A load to carry, so it takes the nodes that it needs.
