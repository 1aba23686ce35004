# Figures from this model's Hugging Face config.json.
format: 2
name: deepseek-ai/DeepSeek-V4-Flash
hidden: 4096
vocab: 129280
max_context: 1048576
kv: fp8
layers: 43
pattern: [hyper_compressed_experts * 2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1, hyper_compressed_experts_2,
  hyper_compressed_experts_1, hyper_compressed_experts_2, hyper_compressed_experts_1]
kinds:
  hyper_compressed_experts:
    - kind: hyper
      streams: 4
    - kind: compressed
      heads: 64
      head_dim: 512
      rope_dim: 64
      q_rank: 1024
      output_groups: 8
      output_rank: 1024
      window: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: hyper
      streams: 4
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 6
      shared_width: 2048
      weights: mxfp4
      except:
        shared_experts.up_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.gate_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.down_proj: fp8 group=128 rows=128 scale_bits=8
  hyper_compressed_experts_1:
    - kind: hyper
      streams: 4
    - kind: compressed
      heads: 64
      head_dim: 512
      rope_dim: 64
      q_rank: 1024
      output_groups: 8
      output_rank: 1024
      window: 128
      ratio: 4
      index_top_k: 512
      index_heads: 64
      index_dim: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: hyper
      streams: 4
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 6
      shared_width: 2048
      weights: mxfp4
      except:
        shared_experts.up_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.gate_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.down_proj: fp8 group=128 rows=128 scale_bits=8
  hyper_compressed_experts_2:
    - kind: hyper
      streams: 4
    - kind: compressed
      heads: 64
      head_dim: 512
      rope_dim: 64
      q_rank: 1024
      output_groups: 8
      output_rank: 1024
      window: 128
      ratio: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: hyper
      streams: 4
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 6
      shared_width: 2048
      weights: mxfp4
      except:
        shared_experts.up_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.gate_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.down_proj: fp8 group=128 rows=128 scale_bits=8
draft:
  layers: 1
  blocks:
    - kind: projection
      inputs: 2
    - kind: hyper
      streams: 4
    - kind: compressed
      heads: 64
      head_dim: 512
      rope_dim: 64
      q_rank: 1024
      output_groups: 8
      output_rank: 1024
      window: 128
      weights: fp8 group=128 rows=128 scale_bits=8
    - kind: hyper
      streams: 4
    - kind: experts
      width: 2048
      experts: 256
      experts_per_token: 6
      shared_width: 2048
      weights: mxfp4
      except:
        shared_experts.up_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.gate_proj: fp8 group=128 rows=128 scale_bits=8
        shared_experts.down_proj: fp8 group=128 rows=128 scale_bits=8
