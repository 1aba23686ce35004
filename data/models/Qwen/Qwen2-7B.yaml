# Figures from this model's Hugging Face config.json.
format: 2
name: Qwen/Qwen2-7B
hidden: 3584
vocab: 152064
max_context: 32768
kv: bf16
layers: 28
pattern: [gqa_mlp]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 28
      kv_heads: 4
      head_dim: 128
      value_dim: 128
      bias: true
    - kind: mlp
      width: 18944
