# Figures from this model's Hugging Face config.json.
format: 2
name: meta-llama/Llama-2-70b-hf
hidden: 8192
vocab: 32000
max_context: 4096
kv: bf16
layers: 80
pattern: [gqa_mlp]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      weights: fp16
    - kind: mlp
      width: 28672
      weights: fp16
