# DGX Spark: one GB10 a box, joined by Ethernet.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: dgx-spark
basis: extrapolated
gpu: gb10
gpus_per_node: 1
nics_per_node: 1                   # one port in use; data/nccl/gpus.yaml splits it into its two RDMA devices
levels:
  leaf:
    link: roce
    gpus: 32                       # guess: one switch
    bandwidth: 200 Gb/s            # ai-infrastructure.net
    latency: 5.6 us                # DeepSeek-V3 hardware paper, table 5
  spine:
    link: roce
    bandwidth: 200 Gb/s            # as leaf
    latency: 7.6 us                # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
power:
  node: 0.24 kW                    # its power supply, morgannriu.fr
