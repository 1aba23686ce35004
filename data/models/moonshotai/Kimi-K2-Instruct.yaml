# Figures from this model's Hugging Face config.json.
format: 2
name: moonshotai/Kimi-K2-Instruct
hidden: 7168
vocab: 163840
max_context: 131072
kv: bf16
layers: 61
pattern: [mla_mlp, mla_experts * 60]
kinds:
  mla_mlp:
    - kind: mla
      heads: 64
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: mlp
      width: 18432
      weights: fp8 group=128 rows=128 scale_bits=32
  mla_experts:
    - kind: mla
      heads: 64
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
      weights: fp8 group=128 rows=128 scale_bits=32
    - kind: experts
      width: 2048
      experts: 384
      experts_per_token: 8
      shared_width: 2048
      weights: fp8 group=128 rows=128 scale_bits=32
