# Figures from this model's Hugging Face config.json.
format: 2
name: meta-llama/Llama-3.3-70B-Instruct
hidden: 8192
vocab: 128256
max_context: 131072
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
    - kind: mlp
      width: 28672
