# The runs that data/calibration/serving.json is fitted to. docs/accuracy.md explains the keys.

# Every split of a checkpoint on one system and engine is left out together: they share their kernels.
group: [model, system, engine, weights, kernel, ranks]
labels: [table, model, system, engine]

# The loss is about |error| / 3% a figure. The rows of one deployment share most of their error, so each counts for far
# less than an independent one, and for less in the table that has more of them. Time to first token is the noisier.
tables:
  - name: one node
    file: measured/serving.csv
    reader: serve
    only: {origin: inferencex}
    flags: &one_node {mode: aggregated, replicas: 1, pp: 1}
    weights: {tpot_s: 0.1, ttft_s: 0.025}

  # These sweeps are the densest.
  - name: one node
    file: measured/serving.csv
    reader: serve
    only: {origin: nvidia, engine: trtllm}
    flags: *one_node
    weights: {tpot_s: 0.05, ttft_s: 0.015}

  # These take the same time for a token whatever the load, as runs without graphs do. They count towards the errors
  # and the ranges, and not towards the constants.
  - name: one node
    file: measured/serving.csv
    reader: serve
    only: {origin: nvidia, engine: vllm}
    flags: *one_node
    weights: {}

  - name: wide, one pool
    file: measured/serving_wide.csv
    reader: serve
    only: {mode: aggregated}
    flags: {pp: 1}
    fallback: {tpot_ms: tpot_p50_ms}
    weights: {tpot_s: 0.15, ttft_s: 0.025, tpot_p99_s: 0.01, ttft_p99_s: 0.005}

  - name: separate pools
    file: measured/serving_wide.csv
    reader: serve
    only: {mode: disaggregated}
    flags: {pp: 1, prefill_pp: 1}
    fallback: {tpot_ms: tpot_p50_ms}
    weights: {tpot_s: 0.25, ttft_s: 0.07, tokens_per_s: 0.1, tpot_p99_s: 0.01, ttft_p99_s: 0.005}

  - name: sites
    file: measured/serving_sites.csv
    reader: serve
    flags: {pp: 1}
    weights: {tpot_s: 0.2, ttft_s: 0.1, ttft_p99_s: 0.02}

  # No launch that podplan writes uses the two-sided kernel.
  - name: exchange kernels
    file: measured/exchange.csv
    reader: dispatches
    except: {kernel: trtllm_two_sided}
    weights: {exchange_s: 0.1}
