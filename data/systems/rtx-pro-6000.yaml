# Eight RTX PRO 6000 Server Edition on PCIe 5; the network varies by buyer.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: rtx-pro-6000
basis: extrapolated
gpu: rtx-pro-6000
gpus_per_node: 8
nics_per_node: 4                   # guess
levels:
  node:
    link: pcie
    gpus: 8
    bandwidth: 64 GB/s             # PCIe 5 x16, aiconfigurator
    latency: 1.3 us                # guess: a peer write on RTX 6000 Ada, stelline
  leaf:
    link: roce
    gpus: 256                      # guess
    bandwidth: 200 Gb/s            # guess: 4 x 400 Gb/s a node
    latency: 5.6 us                # DeepSeek-V3 hardware paper, table 5
  spine:
    link: roce
    bandwidth: 200 Gb/s            # as leaf
    latency: 7.6 us                # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
host:
  memory: 1 TiB                    # guess
  bandwidth: 63 GB/s               # PCIe 5 x16
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 8.6 kW                     # guess: 1.8 times the GPUs' 600 W, as in a DGX
  guessed: true
