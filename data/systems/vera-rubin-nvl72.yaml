# Vera Rubin NVL72 racks. Announced: every figure is preliminary.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: vera-rubin-nvl72
basis: extrapolated
gpu: rubin
gpus_per_node: 4
nics_per_node: 4                   # guess
levels:
  rack:
    link: switch
    gpus: 72
    bandwidth: 1800 GB/s           # NVIDIA's product page, preliminary
    latency: 0.822 us              # guess: as H100
    switch_reduction: true         # guess: as GB200
  leaf:
    link: infiniband
    gpus: 576                      # guess: 8 racks
    bandwidth: 1600 Gb/s           # NVIDIA's product page, preliminary
    latency: 3.76 us               # guess: as H100 with InfiniBand
  spine:
    link: infiniband
    bandwidth: 1600 Gb/s           # as leaf
    latency: 4.66 us               # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
host:
  memory: 3 TB                     # NVIDIA's product page, preliminary: 54 TB over 18 trays
  bandwidth: 900 GB/s              # guess: twice GB200
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 11.67 kW                   # guess: 210 kW for 18 trays; 190 to 230 is quoted
  guessed: true
  rack_gpus: 72                    # one scale-up domain
