# 256 H100s in one NVLink Switch System, tapered 2:1.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: dgx-h100-nvl256
basis: extrapolated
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
  pod:
    link: switch
    gpus: 256                      # H100 whitepaper
    bandwidth: 450 GB/s            # H100 whitepaper
    latency: 1.572 us              # node and two more hops
    oversubscription: 2            # H100 whitepaper
    switch_reduction: true         # NVLS; NCCL source
  spine:
    link: infiniband
    bandwidth: 400 Gb/s            # ml-engineering
    latency: 3.76 us               # MSCCL++ paper
    oversubscription: 1            # guess: non-blocking
host:
  memory: 2 TiB                    # guess
  bandwidth: 63 GB/s               # PCIe 5 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 10.2 kW                    # guess: as DGX H100, without the NVLink switch trays
  guessed: true
