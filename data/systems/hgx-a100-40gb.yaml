# HGX or DGX A100 40 GB with HDR InfiniBand.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: hgx-a100-40gb
basis: calibrated
gpu: a100-40gb
gpus_per_node: 8
nics_per_node: 8                   # source as for the network bandwidth
levels:
  node:
    link: switch
    gpus: 8
    bandwidth: 300 GB/s            # ml-engineering
    latency: 0.822 us              # guess: as H100
  leaf:
    link: infiniband
    gpus: 160                      # guess: 20 nodes on 8 rails of 40-port switches
    bandwidth: 200 Gb/s            # ml-engineering
    latency: 3.76 us               # guess: as H100 with InfiniBand
    calibrated_up_to: 32           # the largest public run on this generation and network
    calibrated_for: [all_reduce]
  spine:
    link: infiniband
    bandwidth: 200 Gb/s            # as leaf
    latency: 4.66 us               # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
    calibrated_up_to: 0            # no collective measured at this scale
host:
  memory: 1 TiB                    # guess
  bandwidth: 31 GB/s               # PCIe 4 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 6.5 kW                     # NVIDIA's DGX datasheet
