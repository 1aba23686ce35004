# Eight MI300X in a switchless mesh, with RoCE.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: mi300x
basis: extrapolated
gpu: mi300x
gpus_per_node: 8
nics_per_node: 8                   # guess
levels:
  node:
    link: mesh
    gpus: 8
    bandwidth: 448 GB/s            # ml-engineering: 7 peers x 64
    latency: 0.822 us              # guess: as H100
  leaf:
    link: roce
    gpus: 256                      # guess: 32 nodes on 8 rails
    bandwidth: 400 Gb/s            # guess
    latency: 5.6 us                # DeepSeek-V3 hardware paper, table 5
  spine:
    link: roce
    bandwidth: 400 Gb/s            # as leaf
    latency: 7.6 us                # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
host:
  memory: 2 TiB                    # guess
  bandwidth: 63 GB/s               # PCIe 5 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 10.8 kW                    # guess: 1.8 times the GPUs' 750 W, as in a DGX
  guessed: true
