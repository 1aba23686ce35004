# AWS p5.48xlarge: H100 with EFA.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: aws-p5
basis: calibrated
gpu: h100
gpus_per_node: 8
nics_per_node: 32                  # source as for the network bandwidth
levels:
  node:
    link: switch
    gpus: 8
    bandwidth: 450 GB/s            # H100 whitepaper
    latency: 0.822 us              # MSCCL++ paper
    switch_reduction: true         # NVLS; NCCL source
  leaf:
    link: efa
    gpus: 256                      # guess
    bandwidth: 400 Gb/s            # ml-engineering: 32 x 100 Gb/s a node
    latency: 20 us                 # derived from AWS's published two-node all-reduce
    calibrated_up_to: 16           # the largest public run on this generation and network
    calibrated_for: [all_reduce]
  spine:
    link: efa
    bandwidth: 400 Gb/s            # as leaf
    latency: 22 us                 # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
    calibrated_up_to: 0            # no collective measured at this scale
host:
  memory: 2 TiB                    # guess
  bandwidth: 63 GB/s               # PCIe 5 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 10.2 kW                    # guess: as DGX H100
  guessed: true
