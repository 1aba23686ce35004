# What `podplan calibrate` may learn of a site from its benchmarks and training runs.
#
# A factor multiplies the constants under `times` and divides those under `rates`, in every scope, so above 1 is slower.
# The constants are those of FAMILY.json. `spread` is that of its prior round 1, as a natural logarithm. System files
# name the factors, so a factor's name must never change; what it scales may.
#
# Under `figures`, `weight` is that of one measurement in the fit. `error` is the logarithm of the factor within which
# 80% of a site's other runs fell after three of them; docs/accuracy/sites.md says how it was measured.
serving:
  factors:
    pass_overhead:
      meaning: kernel launches and scheduling, in every pass
      spread: 0.3
      times: [kernel_s, step_s, group_sync_s, draft_step_s]
    sequence_overhead:
      meaning: sampling and bookkeeping, for every sequence
      spread: 0.5
      times: [sequence_s]
    weight_reads:
      meaning: reading the weights
      spread: 0.15
      rates: [weight_read_efficiency]
    kv_reads:
      meaning: reading the KV cache
      spread: 0.2
      rates: [kv_read_efficiency]
    compute:
      meaning: matrix products and attention, which rule prefill
      spread: 0.2
      rates: [matmul_efficiency, attention_efficiency]
    communication:
      meaning: collectives and the experts' exchange
      spread: 0.25
      times: [collective_cost, dispatch_cost]
    eager_launches:
      meaning: the host's launches in passes with prompts
      spread: 0.4
      times: [eager_launch_s]
    front_end:
      meaning: receiving and tokenising a request
      spread: 0.7
      times: [request_s, tokenise_s, handover_s]
    waiting:
      meaning: a prompt's wait behind other passes
      spread: 0.5
      times: [pass_wait, prompt_wait, lockstep_passes, prefill_pool_wait]
    admission:
      meaning: taking in a burst of requests
      spread: 0.8
      times: [admit_s]
  figures:
    tpot_s: {weight: 1, error: 0.09}
    ttft_s: {weight: 0.3, error: 0.3}
    tokens_per_s: {weight: 1, error: 0.1}  # Not measured; it follows TPOT.
training:
  factors:
    compute:
      meaning: matrix products and attention
      spread: 0.15
      rates: [gemm_efficiency, attention_efficiency]
    memory_bound:
      meaning: norms, activations, routing and the optimiser
      spread: 0.3
      times: [pointwise_cost, optimizer_cost, routed_cost, cast_cost]
    host:
      meaning: the host's launches and stalls
      spread: 0.4
      times: [layer_launch_s, routing_launch_s, expert_launch_s, loss_stall_s]
    communication:
      meaning: collectives and the experts' exchange
      spread: 0.3
      times: [collective_cost, collective_wait_s]
      rates: [dispatch_scale_up_efficiency, dispatch_network_efficiency]
    stragglers:
      meaning: waiting for the slowest GPU
      spread: 0.7
      times: [jitter]
  figures:
    step_s: {weight: 0.5, error: 0.105}
