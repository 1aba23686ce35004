# Figures from this model's Hugging Face config.json.
format: 2
name: moonshotai/Kimi-K3
hidden: 7168
vocab: 163840
max_context: 1048576
kv: bf16
layers: 93
pattern: [kda_mlp, kda_experts * 2, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3,
  mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3,
  mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3,
  mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3,
  mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3,
  mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts, kda_experts * 3, mla_experts * 2]
kinds:
  kda_mlp:
    - kind: kda
      heads: 96
      head_dim: 128
      conv_kernel: 4
      full_rank_gate: true
    - kind: mlp
      width: 33792
  kda_experts:
    - kind: kda
      heads: 96
      head_dim: 128
      conv_kernel: 4
      full_rank_gate: true
    - kind: experts
      width: 3072
      experts: 896
      experts_per_token: 16
      shared_width: 6144
      latent: 3584
      except:
        experts.up_proj: mxfp4 weights_only
        experts.gate_proj: mxfp4 weights_only
        experts.down_proj: mxfp4 weights_only
  mla_experts:
    - kind: mla
      heads: 96
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
      output_gate: true
    - kind: experts
      width: 3072
      experts: 896
      experts_per_token: 16
      shared_width: 6144
      latent: 3584
      except:
        experts.up_proj: mxfp4 weights_only
        experts.gate_proj: mxfp4 weights_only
        experts.down_proj: mxfp4 weights_only
encoder_params: 442499072
