# Eight RTX 4090 on PCIe 4; the network varies by buyer.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: rtx-4090
basis: extrapolated
gpu: rtx-4090
gpus_per_node: 8
nics_per_node: 1                   # guess
levels:
  node:
    link: pcie
    gpus: 8
    bandwidth: 31 GB/s             # PCIe 4 x16
    latency: 1.3 us                # guess: a peer write on RTX 6000 Ada, stelline
  leaf:
    link: roce
    gpus: 256                      # guess
    bandwidth: 12.5 Gb/s           # guess: 100 Gb/s a node
    latency: 5.6 us                # DeepSeek-V3 hardware paper, table 5
  spine:
    link: roce
    bandwidth: 12.5 Gb/s           # as leaf
    latency: 7.6 us                # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
host:
  memory: 512 GiB                  # guess
  bandwidth: 31 GB/s               # PCIe 4 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 6.5 kW                     # guess: 1.8 times the GPUs' 450 W, as in a DGX
  guessed: true
