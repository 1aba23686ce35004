# Switches and cables for `podplan fabric` and `podplan cluster`. docs/fabric.md explains the keys.
# It has no prices: add yours with --catalogue.
format: 1
switches:
  tomahawk-4:
    ports: 64
    port: 400 Gb/s
    watts: 450
    note: the chip alone, worked out from TechInsights' estimate for Tomahawk 5
  tomahawk-5:
    ports: 64
    port: 800 Gb/s
    watts: 500
    note: the chip alone, as TechInsights estimates it
  tomahawk-5-400g:
    ports: 128
    port: 400 Gb/s
    watts: 500
    note: the chip alone, as TechInsights estimates it
  quantum: {ports: 40, port: 200 Gb/s}                      # QM8790
  quantum-2:
    ports: 64
    port: 400 Gb/s
    watts: 747
    note: a QM9700 with passive cables, typical, from its manual as a third party cites it
  quantum-2-200g:
    ports: 128
    port: 200 Gb/s
    watts: 747
    note: a QM9700 with passive cables, typical, from its manual as a third party cites it
  quantum-x800: {ports: 144, port: 800 Gb/s}                # Q3400
  spectrum-4:
    ports: 64
    port: 800 Gb/s
    watts: 940
    note: an SN5600 with passive cables, typical, from a product listing
  nvswitch-3: {ports: 64, port: 25 GB/s, scale_up: true}    # H100 whitepaper
  nvswitch-4: {ports: 72, port: 50 GB/s, scale_up: true}    # NVL72: 72 GPUs x 18 links over 18 chips
cables:
  active-200g:
    port: 200 Gb/s
    watts: 12
    note: up to 6 W at each end, in NVIDIA's DGX SuperPOD cabling guide
  optical-400g:
    port: 400 Gb/s
    watts: 17
    note: half of a two-port 17 W OSFP cage at each end, the limit in the QM9700 manual
