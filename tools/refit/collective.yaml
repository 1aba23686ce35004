# The runs that data/calibration/collective.json is fitted to. docs/accuracy.md explains the keys.
group: [system]
labels: [table, system, collective, library]

# Neighbouring rows err together, so each counts as less than one measurement. Far fewer cross nodes.
# collective_logs.csv says which preset each healthy public log was run on. It holds no measurement.
tables:
  - name: curves in a node
    file: measured/collectives.csv
    reader: curves
    weights: {time_s: 0.2, large_time_s: 0.2}
  - name: logs in a node
    own_file: collective_logs.csv
    reader: logs
    only: {fitted: yes, per_node: 0, ranks: [2, 4, 8]}
    weights: {time_s: 0.2, large_time_s: 0.2}
  - name: logs across nodes
    own_file: collective_logs.csv
    reader: logs
    only: {fitted: yes}
    except: {per_node: 0, ranks: [2, 4, 8]}
    weights: {time_s: 0.3, large_time_s: 0.3}
  - name: logs not fitted
    own_file: collective_logs.csv
    reader: logs
    only: {fitted: no}
    weights: {time_s: 0, large_time_s: 0}
