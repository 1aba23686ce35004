# HGX H800 with NDR InfiniBand.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: hgx-h800
basis: extrapolated
gpu: h800
gpus_per_node: 8
nics_per_node: 8                   # source as for the network bandwidth
levels:
  node:
    link: switch
    gpus: 8
    bandwidth: 200 GB/s            # Arthur Chiao's data sheets; DeepEP reaches about 160
    latency: 0.822 us              # guess: as H100
    switch_reduction: true         # guess: as H100
  leaf:
    link: infiniband
    gpus: 256                      # guess: 32 nodes on 8 rails
    bandwidth: 400 Gb/s            # DeepEP
    latency: 3.76 us               # guess: as H100 with InfiniBand
  spine:
    link: infiniband
    bandwidth: 400 Gb/s            # as leaf
    latency: 4.66 us               # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
host:
  memory: 2 TiB                    # guess
  bandwidth: 63 GB/s               # PCIe 5 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 10.2 kW                    # guess: as DGX H100
  guessed: true
