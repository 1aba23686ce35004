#include "diagnose/nccl/known_errors.h"

#include <algorithm>

#include "diagnose/nccl/substrings.h"

namespace podplan::diagnose {
namespace {

constexpr KnownError kErrors[] = {
    {{"system not yet initialized", "Fabric Manager"},
     "the NVSwitch fabric is not ready",
     {"The fabric manager is not running.", "Its version differs from the driver's.",
      "It was restarted without a reset of the GPUs."},
     "Check it on every node of the run.",
     "systemctl status nvidia-fabricmanager",
     "fabric_manager"},
    {{"MNNVL is available but not"},
     "NVLink between the nodes is not working",
     {"The IMEX service is down, or its list of nodes differs between them.", "The job has no IMEX channel."},
     "Check the domain from each node.",
     "nvidia-imex-ctl -N"},
    {{"Duplicate GPU detected", "invalid device ordinal", "Invalid number of GPUs", "number of requested GPUs"},
     "the ranks on a node do not each have a GPU",
     {"-g times the processes on a node is more than its GPUs.",
      "The launcher or the container shows a process only some of the GPUs."},
     "Count the GPUs from where the job runs.",
     "nvidia-smi -L || rocm-smi"},
    {{"driver version is insufficient", "no CUDA-capable device", "no ROCm-capable device",
      "unsupported display driver"},
     "the GPU driver is unusable",
     {"The driver is older than the runtime that the test was built with.",
      "It is not loaded, or the container was given no GPUs."},
     "Check it from where the job runs.",
     "nvidia-smi || rocm-smi"},
    {{"no kernel image", "invalid device function", "named symbol not found", "unsupported toolchain"},
     "the code was not built for this GPU",
     {"The library or the test was built for other architectures, or with a toolkit newer than the driver."},
     "Rebuild both for this GPU."},
    {{"out of memory"},
     "GPU memory ran out",
     {"Another process holds GPU memory.", "The largest size (-e) does not fit."},
     "See what holds it.",
     "nvidia-smi || rocm-smi --showpids"},
    {{"shared memory segment", "/dev/shm/", "posix_fallocate failed"},
     "shared memory could not be set up",
     {"/dev/shm is too small, as it is in a container by default.", "systemd removes the job's segments (RemoveIPC)."},
     "Check it from where the job runs; Docker takes --shm-size=1g.",
     "df -h /dev/shm"},
    {{"ibv_reg_mr", "ibv_create_cq failed", "ibv_create_qp failed"},
     "a NIC could not register memory",
     {"The limit on locked memory is too low.", "nvidia_peermem is missing or does not match the driver."},
     "From where the job runs, this must say unlimited.",
     "ulimit -l"},
    {{"with error 4,", "with status=4 ", "LOC_PROT_ERR"},
     "a NIC was refused access to memory",
     {"PCIe ACS or the IOMMU blocks GPUDirect RDMA; the error then goes away with NCCL_NET_GDR_LEVEL=LOC."},
     "Look for SrcValid+, which means that ACS is on.",
     "sudo lspci -vvv | grep ACSCtl"},
    {{"ibv_modify_qp failed", "with error 12,", "with status=12 ", "RETRY_EXC_ERR"},
     "an RDMA peer did not answer",
     {"The hosts cannot reach each other on the NICs that NCCL chose (NCCL_IB_HCA, NCCL_IB_GID_INDEX).",
      "A link is down or flapping, or RoCE is dropping packets.", "The peer died first."},
     "Check the ports, then run ib_write_bw between the two NICs.",
     "ibv_devinfo | grep -E 'hca_id|state|link_layer'"},
    {{"no socket interface found", "No route to host", "Connection refused", "socketStartConnect"},
     "the ranks could not connect over TCP",
     {"NCCL chose an interface that does not join the hosts, such as docker0.", "A firewall blocks its ports.",
      "Another rank died first."},
     "Set NCCL_SOCKET_IFNAME to an interface that every host shares.",
     "ip -brief address"},
};

}  // namespace

const KnownError* KnownErrorIn(std::string_view line) {
  const auto shows = [&](std::string_view sign) { return !sign.empty() && Has(line, sign); };
  // Setting up multicast is the first thing to fail after the fabric manager has lost its state.
  if (shows("nvls.cc") && shows("invalid argument")) return kErrors;
  const auto* found =
      std::ranges::find_if(kErrors, [&](const KnownError& error) { return std::ranges::any_of(error.signs, shows); });
  return found == std::end(kErrors) ? nullptr : found;
}

}  // namespace podplan::diagnose
