# The two jobs of docs/walkthrough.md.
format: 1
jobs:
  - {name: training, model: Qwen/Qwen3-235B-A22B, global-batch: 4096, tokens: 10T}
  - {name: serving, model: Qwen/Qwen3-235B-A22B, input: 8000, output: 1000, tpot: 40ms, rate: 50}
