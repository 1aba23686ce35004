# Figures from this model's Hugging Face config.json.
format: 2
name: meta-llama/Llama-2-7b-hf
hidden: 4096
vocab: 32000
max_context: 4096
kv: bf16
layers: 32
pattern: [gqa_mlp]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 32
      kv_heads: 32
      head_dim: 128
      value_dim: 128
      weights: fp16
    - kind: mlp
      width: 11008
      weights: fp16
