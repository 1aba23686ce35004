# HGX or DGX H100 with NDR InfiniBand.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: hgx-h100
basis: calibrated
gpu: h100
gpus_per_node: 8
nics_per_node: 8                   # source as for the network bandwidth
levels:
  node:
    link: switch
    gpus: 8
    bandwidth: 450 GB/s            # H100 whitepaper
    latency: 0.822 us              # MSCCL++ paper
    switch_reduction: true         # NVLS; NCCL source
  leaf:
    link: infiniband
    gpus: 256                      # a SuperPOD scalable unit: 32 nodes on 8 rails
    bandwidth: 400 Gb/s            # ml-engineering
    latency: 3.76 us               # MSCCL++ paper
    calibrated_up_to: 80           # the largest public run on this generation and network: 10 nodes
    calibrated_for: [all_reduce, all_gather, reduce_scatter, all_to_all, send_recv]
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
  node: 10.2 kW                    # NVIDIA's DGX datasheet
