# Figures from this model's Hugging Face config.json.
format: 2
name: moonshotai/Kimi-K2.5
hidden: 7168
vocab: 163840
max_context: 262144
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
    - kind: mlp
      width: 18432
  mla_experts:
    - kind: mla
      heads: 64
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
    - kind: experts
      width: 2048
      experts: 384
      experts_per_token: 8
      shared_width: 2048
      weights: int4 group=32
      except:
        shared_experts.up_proj: bf16
        shared_experts.gate_proj: bf16
        shared_experts.down_proj: bf16
encoder_params: 465334272
