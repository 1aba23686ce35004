# What the GPUs of one generation share.
#   compute_capability  NVIDIA's, which decides the kernels that an engine has for it
#   like                the generation whose constants it takes where it has none of its own
#   matmul_share        of the BF16 peak, reached by the best measured matrix product (ml-engineering; for Ada and H20,
#                       users' PyTorch timings); a guess where a generation has no measurement
#   link                one NVLink or xGMI link, per direction: a preset's scale-up bandwidth over the GPU's links
#   architectures       as NCCL's topology XML names them
ampere: {vendor: nvidia, compute_capability: 8.0, matmul_share: 0.87, link: 25 GB/s, architectures: [sm80]}
ada: {vendor: nvidia, compute_capability: 8.9, like: ampere, matmul_share: 0.74, architectures: [sm89]}
hopper: {vendor: nvidia, compute_capability: 9.0, matmul_share: 0.80, link: 25 GB/s, architectures: [sm90]}
blackwell: {vendor: nvidia, compute_capability: 10.0, matmul_share: 0.78, link: 50 GB/s, architectures: [sm100, sm103]}
blackwell_rtx: {vendor: nvidia, compute_capability: 12.0, like: ada, matmul_share: 0.74, architectures: [sm120, sm121]}
# Announced. It is taken to run what Blackwell runs.
rubin: {vendor: nvidia, compute_capability: 10.0, like: blackwell, matmul_share: 0.78}
cdna3: {vendor: amd, matmul_share: 0.51, link: 64 GB/s, architectures: [gfx940, gfx941, gfx942]}
cdna4: {vendor: amd, like: cdna3, matmul_share: 0.63, link: 76.5 GB/s, architectures: [gfx950]}
ascend: {vendor: huawei, matmul_share: 0.7}
