# Figures from this model's Hugging Face config.json.
format: 2
name: mistralai/Mistral-7B-v0.1
hidden: 4096
vocab: 32000
max_context: 32768
kv: bf16
layers: 32
pattern: [gqa_mlp]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 32
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      window: 4096
    - kind: mlp
      width: 14336
