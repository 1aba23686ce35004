# The runs that data/calibration/training.json is fitted to. docs/accuracy.md explains the keys.

# Runs of one shape are one model, whatever it is called; a model cut down to fewer layers keeps its width.
group: [shape]
labels: [table, source, system, precision, shape]

tables:
  - name: runs
    file: measured/training.csv
    reader: train
    only: {fits: yes}
    except: {source: vtrain_single}
    weights: {step_s: 1}
  # Small models swept over splits show what launches cost, but they are many and noisy.
  - name: small sweeps
    file: measured/training.csv
    reader: train
    only: {fits: yes, source: vtrain_single}
    weights: {step_s: 0.04}
