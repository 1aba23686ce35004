# HGX or DGX B200 with NDR InfiniBand.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: hgx-b200
basis: calibrated
gpu: b200
gpus_per_node: 8
nics_per_node: 8                   # source as for the network bandwidth
levels:
  node:
    link: switch
    gpus: 8
    bandwidth: 900 GB/s            # Blackwell brief
    latency: 0.822 us              # guess: as H100
    switch_reduction: true         # NVLS; NCCL source
  leaf:
    link: infiniband
    gpus: 256                      # a SuperPOD scalable unit: 32 nodes on 8 rails
    bandwidth: 400 Gb/s            # ml-engineering
    latency: 3.76 us               # guess: as H100 with InfiniBand
    calibrated_up_to: 16           # the largest public run on this generation and network
    calibrated_for: [all_reduce, all_gather, reduce_scatter]
  spine:
    link: infiniband
    bandwidth: 400 Gb/s            # as leaf
    latency: 4.66 us               # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
    calibrated_up_to: 0            # no collective measured at this scale
host:
  memory: 2 TiB                    # guess
  bandwidth: 63 GB/s               # PCIe 5 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 14.3 kW                    # DGX B200 user guide
