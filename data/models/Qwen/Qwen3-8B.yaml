# Figures from this model's Hugging Face config.json.
format: 2
name: Qwen/Qwen3-8B
hidden: 4096
vocab: 151936
max_context: 40960
kv: bf16
layers: 36
pattern: [gqa_mlp]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 32
      kv_heads: 8
      head_dim: 128
      value_dim: 128
      qk_norm: true
    - kind: mlp
      width: 12288
