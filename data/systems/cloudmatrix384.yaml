# CloudMatrix384: 384 Ascend 910C on one non-blocking bus.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: cloudmatrix384
basis: extrapolated
gpu: ascend-910c
gpus_per_node: 8
nics_per_node: 8                   # source as for the network bandwidth
levels:
  node:
    link: switch
    gpus: 8                        # CloudMatrix384 paper
    bandwidth: 392 GB/s            # CloudMatrix384 paper
    latency: 1.3 us                # CloudMatrix384 paper, table 1: a write
  supernode:
    link: switch
    gpus: 384                      # CloudMatrix384 paper
    bandwidth: 392 GB/s            # CloudMatrix384 paper
    latency: 2.1 us                # CloudMatrix384 paper, table 1: a write
    oversubscription: 1            # CloudMatrix384 paper
  spine:
    link: roce
    bandwidth: 400 Gb/s            # CloudMatrix384 paper
    latency: 5.6 us                # DeepSeek-V3 hardware paper, table 5
    oversubscription: 1            # guess: non-blocking
host:
  memory: 2 TiB                    # guess
  bandwidth: 151 GB/s              # CloudMatrix384 paper, table 1: one die reading
  latency: 1 us                    # CloudMatrix384 paper, table 1
power:
  node: 11.65 kW                   # Tom's Hardware: about 559 kW for 48 nodes and their switches
  rack_gpus: 24                    # CloudMatrix384 paper: 384 in 16 racks, switches included
