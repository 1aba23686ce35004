# What a GPU's name in a log says about how it communicates. Logs name many GPUs that data/gpus has no figures for, so
# this goes by family. Every entry whose pattern (RE2) is found in the name applies, later ones over earlier.
#   amd             its tools are ROCm's
#   linked          it is sold on a board that joins the GPUs of a host by NVLink or xGMI
#   linked_hosts    NVLink also joins hosts
#   gpudirect       usual: its servers are built for GPUDirect RDMA. never: it cannot do it. optional: by choice
#   oldest_library  the first NCCL that runs well on it, as NCCL_VERSION_CODE writes it
#   devices_per_port  the RDMA devices that one network port of its host shows as, each with an equal part of the rate
- {names: 'AMD|Instinct|Radeon', amd: true}
- {names: '\b(A[18]00|H[128]00?|G?[BH][23]00)\b|Instinct', gpudirect: usual}
- {names: 'SXM|PG5\d\d|HBM[23]|\b(H20|H200|H800|G?B[23]00)\b|MI3[025]\dX', linked: true}
- {names: 'NVL\b|PCIe|PCIE', linked: false}
- {names: 'GB[23]00', linked_hosts: true}
# Consumer cards (tinygrad/open-gpu-kernel-modules issue 46), and processors whose GPU has no memory of its own.
- {names: 'GeForce|TITAN|Radeon RX|GB10\b|Orin|Thor', gpudirect: never}
# A DGX Spark's 200 Gb/s port hangs on two PCIe x4 links: ib_write_bw gets 112 Gb/s from one, and NCCL 22.9 GB/s from
# both (TrevorSquillario's GB10 training notes, lesson 14).
- {names: 'GB10\b', devices_per_port: 2}
# Blackwell: 2.25.1 (defilantech/LLMKube issue 413). Its RTX parts failed in 2.25.1 and ran in 2.26.2: NVIDIA/nccl-tests
# issue 291.
- {names: 'B[23]00', oldest_library: 22501}
- {names: 'RTX 50[5-9]0|RTX PRO|GB10\b', oldest_library: 22602}
