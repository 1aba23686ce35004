# Figures from this model's Hugging Face config.json.
format: 2
name: nvidia/Llama-3_3-Nemotron-Super-49B-v1
hidden: 8192
vocab: 128256
max_context: 131072
kv: bf16
layers: 80
pattern: [gqa_mlp, gqa_mlp_1 * 5, mlp * 2, gqa_mlp_1 * 3, mlp_3, gqa_mlp_1 * 30, mlp_4, mlp * 2, mlp_4, mlp_5, mlp_4, mlp,
  mlp_4 * 3, gqa_mlp_1, mlp_4, mlp_6 * 2, mlp_4, mlp_6 * 3, mlp_4 * 2, mlp_7 * 2, mlp_6 * 2, mlp_7 * 2, mlp_6, mlp_7 * 2, gqa_mlp_1 * 9]
kinds:
  gqa_mlp:
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 128
      value_dim: 128
    - kind: mlp
      width: 14336
  gqa_mlp_1:
    - kind: gqa
      heads: 64
      kv_heads: 8
      head_dim: 128
      value_dim: 128
    - kind: mlp
      width: 28672
  mlp:
    - kind: mlp
      width: 14336
  mlp_3:
    - kind: mlp
      width: 17920
  mlp_4:
    - kind: mlp
      width: 7168
  mlp_5:
    - kind: mlp
      width: 28672
  mlp_6:
    - kind: mlp
      width: 5632
  mlp_7:
    - kind: mlp
      width: 2816
