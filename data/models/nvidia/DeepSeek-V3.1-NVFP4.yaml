# Figures from this model's Hugging Face config.json.
format: 2
name: nvidia/DeepSeek-V3.1-NVFP4
hidden: 7168
vocab: 129280
max_context: 163840
kv: fp8
layers: 61
pattern: [mla_mlp * 3, mla_experts * 58]
kinds:
  mla_mlp:
    - kind: mla
      heads: 128
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
      except:
        o_proj: nvfp4
    - kind: mlp
      width: 18432
      weights: nvfp4
  mla_experts:
    - kind: mla
      heads: 128
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
      except:
        o_proj: nvfp4
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      shared_width: 2048
      groups: 8
      groups_per_token: 4
      weights: nvfp4
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: mla
      heads: 128
      head_dim: 128
      value_dim: 128
      q_rank: 1536
      kv_rank: 512
      rope_dim: 64
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 8
      shared_width: 2048
      groups: 8
      groups_per_token: 4
