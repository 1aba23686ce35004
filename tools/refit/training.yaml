# The runs that data/calibration/training.json is fitted to. docs/accuracy.md explains the keys.

# Runs of one shape are one model, whatever it is called; a model cut down to fewer layers keeps its width.
group: [shape]
labels: [table, source, system, precision, shape]

tables:
  - name: runs
    file: measured/training.csv
    reader: train
    only: {fits: yes}
    except: {source: [vtrain_single, llm_foundry, simumax_b200]}
    weights: {step_s: 1}
  - name: large runs
    file: measured/training_large.csv
    reader: train
    weights: {step_s: 1}
  - name: LLM Foundry
    file: measured/training.csv
    reader: train
    only: {fits: yes, source: llm_foundry}
    weights: {step_s: 0.5}
  # One machine, which is slow beside other sites' B200s.
  - name: one B200 server
    file: measured/training.csv
    reader: train
    only: {fits: yes, source: simumax_b200}
    weights: {step_s: 0.5}
    pace: {of: source, spread: 0.05}
  # Small models swept over splits show what launches cost, but they are many and noisy.
  - name: small sweeps
    file: measured/training.csv
    reader: train
    only: {fits: yes, source: vtrain_single}
    weights: {step_s: 0.04}
