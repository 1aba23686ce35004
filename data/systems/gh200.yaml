# Four GH200 in a switchless mesh, with Slingshot, as on Alps.
# Bandwidths are for one GPU, per direction. podplan's docs/systems.md explains the keys and cites the sources.
format: 1
name: gh200
basis: extrapolated
gpu: gh200
gpus_per_node: 4
nics_per_node: 4                   # Alps documentation
levels:
  node:
    link: mesh
    gpus: 4
    bandwidth: 450 GB/s            # Alps documentation: 3 peers x 150
    latency: 0.822 us              # guess: as H100
  leaf:
    link: network
    gpus: 448                      # Alps documentation: a cabinet
    bandwidth: 200 Gb/s            # Alps documentation
    latency: 5.6 us                # guess: as RoCE
  spine:
    link: network
    bandwidth: 200 Gb/s            # as leaf
    latency: 7.6 us                # leaf and two more hops
    oversubscription: 1            # guess: non-blocking
host:
  memory: 480 GB                   # 4 x 120, as the driver names the module
  bandwidth: 450 GB/s              # NVLink-C2C, Alps documentation
  latency: 1.3 us                  # guess: a PCIe peer write, stelline
power:
  node: 3.6 kW                     # guess: 1.35 times the modules' 660 W, as in an NVL72
  guessed: true
