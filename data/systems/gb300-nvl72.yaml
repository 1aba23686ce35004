# GB300 NVL72 racks with XDR InfiniBand.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: gb300-nvl72
basis: calibrated
gpu: gb300
gpus_per_node: 4
nics_per_node: 4                   # guess
levels:
  rack:
    link: switch
    gpus: 72                       # Blackwell brief
    bandwidth: 900 GB/s            # Blackwell brief
    latency: 0.822 us              # guess: as H100
    switch_reduction: true         # NVLS; NCCL source
  leaf:
    link: infiniband
    gpus: 576                      # guess: 8 racks
    bandwidth: 800 Gb/s            # guess: as DGX B300
    latency: 3.76 us               # guess: as H100 with InfiniBand
    calibrated_up_to: 0            # public runs across racks do not name their NICs
  spine:
    link: infiniband
    bandwidth: 800 Gb/s            # as leaf
    latency: 4.66 us               # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
    calibrated_up_to: 0            # public runs across racks do not name their NICs
host:
  memory: 944 GB                   # Blackwell brief: 17 TB over 18 trays
  bandwidth: 450 GB/s              # NVLink-C2C, Blackwell brief
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 7.5 kW                     # ml-engineering: 135 kW for 18 trays
  rack_gpus: 72                    # one scale-up domain
