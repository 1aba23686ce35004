# Atlas 800T A2: eight Ascend 910B in a switchless mesh, with RoCE.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: ascend-910b
basis: extrapolated
gpu: ascend-910b
gpus_per_node: 8
nics_per_node: 8                   # source as for the network bandwidth
levels:
  node:
    link: mesh
    gpus: 8
    bandwidth: 196 GB/s            # Arthur Chiao's notes: 7 peers x 28
    latency: 1.3 us                # guess: as CloudMatrix384
  leaf:
    link: roce
    gpus: 256                      # guess: 32 nodes on 8 rails
    bandwidth: 200 Gb/s            # Arthur Chiao's notes
    latency: 5.6 us                # DeepSeek-V3 hardware paper, table 5
  spine:
    link: roce
    bandwidth: 200 Gb/s            # as leaf
    latency: 7.6 us                # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
host:
  memory: 1 TiB                    # guess
  bandwidth: 31 GB/s               # guess: PCIe 4 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 5.8 kW                     # guess: 1.8 times the GPUs' 400 W, as in a DGX
  guessed: true
