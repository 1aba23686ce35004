# AWS p4d.24xlarge: A100 40 GB with EFA.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: aws-p4d
basis: calibrated
gpu: a100-40gb
gpus_per_node: 8
nics_per_node: 4                   # source as for the network bandwidth
levels:
  node:
    link: switch
    gpus: 8
    bandwidth: 300 GB/s            # ml-engineering
    latency: 0.822 us              # guess: as H100
  leaf:
    link: efa
    gpus: 256                      # guess
    bandwidth: 50 Gb/s             # ml-engineering: 4 x 100 Gb/s a node
    latency: 33 us                 # derived from AWS's published two-node all-reduce
    calibrated_up_to: 16           # the largest public run on this generation and network
    calibrated_for: [all_reduce]
  spine:
    link: efa
    bandwidth: 50 Gb/s             # as leaf
    latency: 35 us                 # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
    calibrated_up_to: 0            # no collective measured at this scale
host:
  memory: 1 TiB                    # guess
  bandwidth: 31 GB/s               # PCIe 4 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 6.5 kW                     # guess: as DGX A100
  guessed: true
