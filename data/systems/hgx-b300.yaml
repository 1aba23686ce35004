# HGX or DGX B300 with XDR InfiniBand.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: hgx-b300
basis: calibrated
gpu: b300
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
    gpus: 576                      # a SuperPOD scalable unit: 72 nodes on 8 rails
    bandwidth: 800 Gb/s            # ml-engineering
    latency: 3.76 us               # guess: as H100 with InfiniBand
    calibrated_up_to: 0            # no collective measured on this network
  spine:
    link: infiniband
    bandwidth: 800 Gb/s            # as leaf
    latency: 4.66 us               # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
    calibrated_up_to: 0            # no collective measured on this network
host:
  memory: 2 TiB                    # guess
  bandwidth: 63 GB/s               # PCIe 5 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 14.5 kW                    # NVIDIA's DGX datasheet
