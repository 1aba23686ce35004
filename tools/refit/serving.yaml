# The runs that data/calibration/serving.json is fitted to. docs/accuracy.md explains the keys.

# Every split of a checkpoint on one system and engine is left out together: they share their kernels.
group: [model, system, engine, weights]
labels: [table, model, system, engine]

# The loss is about |error| / 3% a figure. The rows of one deployment share most of their error, so each counts for far
# less than an independent one; time to first token is the noisier figure.
tables:
  - name: one node
    file: measured/serving.csv
    reader: serve
    flags: {mode: aggregated, replicas: 1, pp: 1}
    weights: {tpot_s: 0.1, ttft_s: 0.02}
