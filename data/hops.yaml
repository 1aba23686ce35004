# What one more switch on a path adds, with its cable, for each kind of link. A level's `hop_latency` overrides it.
switch: 0.375 us       # CloudMatrix384 paper, table 1: leaving the node adds two hops and 0.7 to 0.8 us
mesh: 0.375 us         # guess: as switch
pcie: 0.375 us         # guess: as switch
infiniband: 0.45 us    # DeepSeek-V3 hardware paper, table 5: 2.8 us under one leaf, 3.7 across two more switches
roce: 1 us             # the same table: 3.6 and 5.6 us
efa: 1 us              # guess: as RoCE
network: 1 us          # guess: as RoCE
