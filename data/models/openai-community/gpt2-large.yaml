# Figures from this model's Hugging Face config.json.
format: 2
name: openai-community/gpt2-large
hidden: 1280
vocab: 50257
max_context: 1024
tied_embeddings: true
learned_positions: 1024
kv: bf16
layers: 36
pattern: [gqa_mlp]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 20
      kv_heads: 20
      head_dim: 64
      value_dim: 64
      bias: true
    - kind: mlp
      width: 5120
      gated: false
      bias: true
