# What the messages and symptoms of an nccl-tests run point to. docs/model/diagnosis.md explains the keys and the
# conditions. A message takes the first entry that has one of its signs, so the particular comes before the general.
#
# Sources: "guide" is the troubleshooting chapter of NCCL's user guide (NVIDIA/nccl, docs/userguide/source). N, T and R
# are issues of NVIDIA/nccl, NVIDIA/nccl-tests and ROCm/rccl, and O of aws/aws-ofi-nccl. The order of causes is
# model-labelled.

# Faults that a log shows outright, whatever error follows.
shown:
  - text: "This NCCL is too old for the GPU: upgrade it, and rebuild the tests."
    only: [old_library]
  - text: The hosts load different versions of NCCL.
    only: [mixed_libraries]
    advice: See which library each host loads.
    command: ldd "$(command -v all_reduce_perf)" | grep ccl
  - text: The hosts chose different networks, as when one has no working RDMA device and falls back to sockets.
    only: [mixed_networks]
    advice: List the devices on each host.
    command: ibv_devinfo | grep -E 'hca_id|state'
  - text: NCCL uses both InfiniBand and RoCE devices, which cannot reach each other. Keep one kind with NCCL_IB_HCA.
    only: ['infiniband roce !one_node no_rows']

errors:
  # Warnings that a run can survive.
  - signs: ['Missing "(iommu=pt|amd_iommu=on)"']
    role: advisory
    meaning: the IOMMU is not in pass-through mode
    source: R 908
    causes: [{text: "The kernel was started without iommu=pt, which can make RCCL hang."}]
    advice: Add it to the kernel's command line.
    command: cat /proc/cmdline
  - signs: ['NUMA auto balancing enabled']
    role: advisory
    meaning: the kernel moves pages between NUMA nodes, which makes RCCL's speed vary
    source: ROCm/rccl, docs/how-to/troubleshooting-rccl.rst
    causes: [{text: Automatic NUMA balancing is on.}]
    command: sudo sysctl kernel.numa_balancing=0
  - signs: ['HSA_FORCE_FINE_GRAIN_PCIE']
    role: advisory
    meaning: RCCL lacks a setting that peer access over PCIe needs
    source: R 908
    causes: [{text: HSA_FORCE_FINE_GRAIN_PCIE=1 is not set.}]
    rerun: HSA_FORCE_FINE_GRAIN_PCIE=1
  - signs: ['Failed to open libibverbs', 'NET/Plugin', 'Failed to find CUDA library', 'Could not (find|open).*\.so']
    role: harmless
    meaning: an optional library is absent
    source: N 259; T 115
  - signs: ['Got (non-fatal )?async event.*(port error|port active|client reregistration|GID table|LID change)']
    role: advisory
    meaning: a NIC's port changed state during the run
    source: N 1819; guide, networking
    causes:
      - text: "A link went down or flapped: a cable, a transceiver or a switch port."
      - text: The subnet manager restarted, or the port's address changed.
    advice: Read the error counters of the port that it names.
    command: sudo perfquery -x || ethtool -S "$interface"
  - signs: ['Could not find a path for pattern \d+, falling back']
    role: advisory
    meaning: NCCL's search for a ring or tree failed, so it took the GPUs in their plain order
    source: T 131; NVIDIA/nccl, src/graph/search.cc
    causes:
      - {text: The file that NCCL_TOPO_FILE or NCCL_GRAPH_FILE names does not fit this machine., only: [NCCL_TOPO_FILE, NCCL_GRAPH_FILE]}
      - {text: "The GPUs differ, or a virtual machine hides the PCI layout. The run goes on, perhaps more slowly."}
    command: nvidia-smi topo -m
  - signs: ['SHARP coll init error', 'SHARP group create', 'Cannot initialize CollNet']
    role: advisory
    meaning: SHARP could not be set up, so the switches do no sums
    source: N 1050; N 1460; N 320
    causes:
      - text: The fabric does not offer SHARP, or sharp_am is not running beside the subnet manager.
      - text: The switches have no SHARP resources left, as when several GPUs share one NIC.
    advice: Check it on the subnet manager's host, or set NCCL_COLLNET_ENABLE=0.
    command: systemctl status sharp_am

  # perftest and hccl_test.
  - signs: ['Couldn''t allocate MR']
    meaning: the NIC could not register memory
    source: linux-rdma/perftest 31, 126 and 280; guide, networking
    causes:
      - text: The limit on locked memory is too low, or the pod lacks IPC_LOCK.
      - text: With --use_cuda, nvidia_peermem is not loaded, or DMA-BUF is not supported.
    advice: From where the test runs, this must say unlimited.
    command: ulimit -l
  - signs: ['Failed status 12:']
    meaning: the peer did not answer
    source: libibverbs' IBV_WC_RETRY_EXC_ERR; guide, networking
    causes:
      - text: The path does not carry packets as large as the NICs' MTU, since small messages passed. A switch port has a smaller MTU.
        only: [small_rows_only]
        advice: Compare this at both ends with the switches' ports. If the test passes with -m 1024, it is the MTU.
        command: ibv_devinfo | grep -E 'hca_id|mtu'
      - text: The two NICs cannot reach each other, or RoCE uses the wrong address (-x) or traffic class.
        only: [no_rows]
      - text: A switch port has a smaller MTU than the NICs. The test then passes with -m 1024.
        only: [no_rows]
      - text: A link is down or flapping, or RoCE drops packets under load.
      - text: The peer died first.
    advice: Check the ports at both ends.
    command: ibv_devinfo | grep -E 'hca_id|state|mtu|link_layer'
  - signs: ['Failed status (4|9|10|11):']
    meaning: a NIC was refused access to memory
    source: libibverbs' completion statuses; T 252
    causes:
      - text: With --use_cuda, PCIe ACS or the IOMMU blocks GPUDirect RDMA.
      - text: The two ends were given different options, such as the size.
    advice: Look for SrcValid+, which means that ACS is on.
    command: sudo lspci -vvv | grep ACSCtl
  - signs: ['Failed to modify QP \d+ to RT']
    meaning: the queue pair could not be given its peer's address
    source: perftest's own message; guide, networking
    causes: [{text: "The GID index (-x) is not that of the NIC's RoCE v2 address, or there is no route to the peer."}]
    command: show_gids
  - signs: ['Unable to find the Infiniband/RoCE device', 'Couldn''t get context for the device']
    meaning: the NIC is missing or its port is down
    source: perftest's own messages
    causes: [{text: "The device (-d) does not exist or is not passed to the container, or its port is down."}]
    command: ibv_devinfo | grep -E 'hca_id|state'
  - signs: ['Unable to init the socket connection', 'Failed to exchange data between server and client']
    role: may_follow
    meaning: the two ends could not talk over TCP
    source: perftest's own messages
    causes:
      - text: The other end had not started, or stopped first with an error of its own.
      - text: A firewall blocks perftest's port, or the two ends are of different versions.
    advice: Read the log of the other end.
  - signs: ['hccl interface return err.*retcode: 7\b']
    meaning: HCCL could not set up its communicator
    source: Ascend's FAQ for HCCL Test
    causes: [{text: Processes of an earlier hccl_test are still running on one of the hosts.}]
    advice: Look on every host of the run, and end them.
    command: pgrep -af '_test '

  # The GPUs and their driver.
  - signs: ['system not yet initialized', 'Fabric Manager', 'Failed to bind NVLink SHARP', 'nvls\.cc.*(invalid argument|failure 401)']
    code: fabric_manager
    meaning: the NVSwitch fabric is not ready
    source: T 264; N 1488; N 1706
    causes:
      - text: The fabric manager is not running.
      - text: Its version differs from the driver's.
      - text: It was restarted without a reset of the GPUs. NCCL_NVLS_ENABLE=0 gets round that, at some cost in speed.
    advice: Check it on every node of the run.
    command: systemctl status nvidia-fabricmanager
  - signs: ['MNNVL.* is available but not', 'failure 800 ''operation not permitted']
    meaning: NVLink between the nodes is not working
    source: guide, performance and tuning
    causes:
      - text: The job has no IMEX channel, or may not write to /dev/nvidia-caps-imex-channels.
      - text: The IMEX service is down on a node, or the nodes' lists of each other or their drivers differ.
    advice: The domain must be UP, and every node READY. NCCL_MNNVL_ENABLE=0 runs over the network instead.
    command: nvidia-imex-ctl -H -N
  - signs: ['P2P is disabled between NVLINK connected', 'uncorrectable NVLink error', 'Invalid access of peer GPU memory']
    meaning: a link between two GPUs does not work
    source: NVIDIA/nccl, src/graph/paths.cc
    causes:
      - text: An NVLink or an NVSwitch is faulty.
      - {text: The fabric manager is not running., only: [linked_gpus]}
    advice: Look for inactive links, and for Xid lines in dmesg.
    command: nvidia-smi nvlink --status
  - signs: ['uncorrectable ECC error', 'GPU is lost', 'fallen off the bus', 'GPU requires reset', 'nvml.*failed: Unknown Error']
    meaning: a GPU has failed
    source: the CUDA runtime's and NVML's error strings
    causes: [{text: A GPU has a memory error or has dropped off its bus. Reset it; if that recurs it is faulty.}]
    advice: Find the GPU on the host that printed this.
    command: sudo dmesg | grep Xid
  - signs: ['peer access is not supported between these two devices']
    meaning: NCCL asked for peer access between GPUs that have none
    source: guide, runtime issues
    causes:
      - text: cuMem host buffers need peer access with drivers before CUDA 13.0. NCCL_CUMEM_HOST_ENABLE=0 turns them off.
        only: ['!nccl<2.23 !NCCL_CUMEM_HOST_ENABLE=0']
        rerun: NCCL_CUMEM_HOST_ENABLE=0
      - text: The driver reports peer access that it cannot give, or NCCL_P2P_LEVEL forces it.
        first: [NCCL_P2P_LEVEL]
        rerun: NCCL_P2P_DISABLE=1
  - signs: ['peer mapping resources exhausted']
    meaning: a GPU has more peers than it can map
    source: the CUDA runtime's error strings
    causes: [{text: Over PCIe a GPU can have peer access to only eight others.}]
    rerun: NCCL_P2P_LEVEL=PIX
  - signs: ['Duplicate GPU detected', 'invalid device ordinal', 'Invalid number of GPUs', 'number of requested GPUs', 'Multiple Ranks are using the same GPU']
    meaning: the ranks on a node do not each have a GPU
    source: NVIDIA/nccl-tests, src/common.cu
    causes:
      - text: -g times the processes on a node is more than its GPUs.
      - text: The launcher or the container shows a process only some of the GPUs.
    advice: Count the GPUs from where the job runs.
    command: nvidia-smi -L || rocm-smi
  - signs: ['nvmlDeviceGetHandleByPciBusId\(\) failed']
    meaning: a rank cannot see another rank's GPU
    source: N 1066
    causes: [{text: "Each process is confined to its own GPU, as by Slurm's --gpus-per-task or --gpu-bind."}]
    advice: Ask for GPUs by the node, so that every process on it sees them all.
  - signs: ['driver version is insufficient', 'no (CUDA|ROCm)-capable device', 'unsupported display driver', 'Driver/library version mismatch',
            'forward compatibility was attempted', 'nvmlInit.* failed', 'driver is a stub library', 'Failed to open libnvidia-ml', '''initialization error''']
    meaning: the GPU driver is unusable
    source: T 6; N 1029
    causes:
      - text: The driver is older than the CUDA that NCCL or the test was built with.
      - text: It is not loaded, was upgraded without a reboot, or the container was given no GPUs.
    advice: Check it from where the job runs.
    command: nvidia-smi || rocm-smi
  - signs: ['no kernel image', 'invalid device function', 'named symbol not found', 'unsupported toolchain', 'invalid kernel file', 'device kernel image is invalid']
    vague: true
    meaning: the code was not built for this GPU
    source: T 208
    causes: [{text: "NCCL or the test was built for other architectures, or with a CUDA that is too old for the GPU or newer than the driver."}]
    advice: Rebuild both for this GPU.
  - signs: ['exceeds device/fn maxSharedMem']
    meaning: NCCL's kernels ask for more shared memory than this GPU has
    source: N 1637; T 287
    causes: [{text: "This NCCL is too old for the GPU: upgrade it, and rebuild the tests."}]
  - signs: ['busy or unavailable', 'exclusive-thread device']
    meaning: a GPU is taken
    source: the CUDA runtime's error strings
    causes: [{text: Another process holds a GPU that is in an exclusive compute mode.}]
    command: nvidia-smi --query-gpu=compute_mode --format=csv
  - signs: ['out of memory', 'Failed to CUDA (calloc|malloc)']
    meaning: GPU memory ran out
    source: the CUDA runtime's error strings
    causes:
      - {text: Another process holds GPU memory.}
      - {text: The largest size (-e) leaves NCCL no room for its own buffers., first: [some_rows, all_to_all]}
      - {text: "Pinned host memory ran out, as it soon does under WSL or in a small container."}
    advice: See what holds it.
    command: nvidia-smi || rocm-smi --showpids
  - signs: ['HSA_NO_SCRATCH_RECLAIM']
    meaning: RCCL refuses to run without a setting
    source: RCCL's own message
    causes: [{text: HSA_NO_SCRATCH_RECLAIM=1 is not set.}]
    rerun: HSA_NO_SCRATCH_RECLAIM=1
  - signs: ['HIP (failure|error).*cannot be performed in the present state', 'Pcie atomics not enabled']
    meaning: a GPU could not start a kernel that needs PCIe atomics
    source: ROCm/legacy-rocm-build 2429 and 6520
    causes:
      - text: The PCIe path to a GPU lacks atomics, as behind a chipset slot or in a virtual machine that is given the GPU with its audio function.
    advice: The driver names such a GPU. Move it to a slot of the CPU, or pass it through as a single function.
    command: sudo dmesg | grep -i 'atomic'
  - signs: ['hipIpc(Get|Open)MemHandle failed']
    meaning: the processes cannot share GPU memory
    source: R 908; R 1454; R 2188; ROCm/rccl-tests 162
    causes:
      - text: The amdgpu driver and ROCm disagree on how to share it. Try HSA_ENABLE_IPC_MODE_LEGACY both ways, or match their versions.
        rerun: HSA_ENABLE_IPC_MODE_LEGACY=0
      - text: Peer access over PCIe needs iommu=pt and HSA_FORCE_FINE_GRAIN_PCIE=1.
        only: ['!linked_gpus']

  # The host's limits.
  - signs: ['Too many open files']
    meaning: a process ran out of file descriptors
    source: guide, runtime issues
    causes: [{text: The limit on open files is too low for this many connections.}]
    advice: Raise it where the job runs, to 131072 for example.
    command: ulimit -n
  - signs: ['unlink shared memory', '/dev/shm/.*No such file']
    meaning: a shared memory segment vanished
    source: guide, runtime issues
    causes:
      - text: systemd removes the segments of users who are not logged in (RemoveIPC).
      - text: Ranks on one host are in containers that do not share /dev/shm.
    advice: Set RemoveIPC=no in /etc/systemd/logind.conf.
  - signs: ['shared memory segment', '/dev/shm/', 'posix_fallocate failed', 'Bus error']
    meaning: shared memory could not be set up
    source: guide, runtime issues; N 606
    causes:
      - text: /dev/shm is too small, as it is in a container by default.
      - text: systemd removes the job's segments (RemoveIPC).
    advice: Check it from where the job runs; Docker takes --shm-size=1g.
    command: df -h /dev/shm
  - signs: ['(alloc\.h|shm\.cc|shmutils\.cc).*Cuda failure.*(invalid argument|not supported)']
    meaning: a buffer for communication could not be allocated
    source: guide, runtime issues
    causes:
      - text: cuMem host buffers need NUMA support, which Docker and some virtual machines withhold. Add --cap-add SYS_NICE, or set NCCL_CUMEM_HOST_ENABLE=0.
        only: ['!nccl<2.23 !NCCL_CUMEM_HOST_ENABLE=0']
        rerun: NCCL_CUMEM_HOST_ENABLE=0
      - text: The driver or the virtual GPU lacks cuMem or unified memory.
        rerun: NCCL_CUMEM_ENABLE=0

  # Topology and settings.
  - signs: ['Attribute \w+ of node \w+ not found', 'XML Parse', 'XML (Topology|Graph) has wrong version', 'Could not open XML', 'XML Import']
    meaning: NCCL's description of the host is incomplete
    source: N 1125; N 977
    causes:
      - text: The file that NCCL_TOPO_FILE or NCCL_GRAPH_FILE names does not fit this machine, its GPUs in use, or this NCCL. A plugin may set it unasked.
        first: [NCCL_TOPO_FILE, NCCL_GRAPH_FILE]
        advice: Run without the file, or on every GPU that it describes.
        rerun: NCCL_TOPO_FILE=/dev/null
      - text: A device that is not on PCI, such as a USB network adapter, upsets this version of NCCL.
        first: ['!NCCL_TOPO_FILE !NCCL_GRAPH_FILE']
        advice: Leave it out with NCCL_SOCKET_IFNAME, or upgrade.
        rerun: NCCL_TOPO_DUMP_FILE=topo.xml
  - signs: ['Could not find real path of /sys']
    meaning: NCCL cannot read the PCI layout
    source: N 573; guide, GPU troubleshooting
    causes: [{text: "/sys is not mounted or is virtual, as in WSL and some containers. Later versions of NCCL do without it."}]
    command: ls /sys/class/pci_bus
  - signs: ['Could not find (NET with id|any local path)', 'Unable to find (a )?(local|path)', 'Could not find local net', 'Error : ring \d+ does not']
    meaning: NCCL found no path that joins the GPUs and the NICs
    source: NVIDIA/nccl, src/graph
    causes:
      - {text: The file that NCCL_TOPO_FILE or NCCL_GRAPH_FILE names does not fit this machine., only: [NCCL_TOPO_FILE, NCCL_GRAPH_FILE]}
      - {text: The hosts differ in their GPUs or in the NICs that are up., first: [uneven_nics]}
      - {text: A virtual machine hides the PCI layout.}
    command: nvidia-smi topo -m
  - signs: ['no algorithm/protocol available', 'No algorithm/protocol available', 'Unrecognized element token']
    meaning: no algorithm is left for this collective
    source: NVIDIA/nccl, src/enqueue.cc
    causes: [{text: NCCL_ALGO or NCCL_PROTO allows only choices that this collective or hardware lacks.}]
    advice: Unset both.
  - signs: ['Error: network .* not found', 'Failed to initialize any NET plugin']
    meaning: the network that was asked for is not there
    source: eth-cscs/cscs-docs, docs/software/communication/nccl.md
    causes:
      - text: NCCL_NET names a plugin that is not on LD_LIBRARY_PATH, or that NCCL_NET_PLUGIN misnames.
      - text: The plugin loaded but found no device, as in a container without the NICs.
    rerun: NCCL_DEBUG_SUBSYS=INIT,NET
  - signs: ['Mismatched NCCL version', 'Message truncated : received', 'is neither AF_INET']
    vague: true
    meaning: the ranks do not speak the same protocol
    source: N 1267; N 1176; NVIDIA/nccl, src/init.cc
    causes:
      - text: The hosts load different versions of NCCL.
      - text: They differ in their NCCL settings, or in the network that they found.
    advice: See which library each host loads.
    command: ldd "$(command -v all_reduce_perf)" | grep ccl
  - signs: ['wrong type \d+ != \d+']
    vague: true
    meaning: two ranks opened different kinds of connection
    source: T 188
    causes: [{text: "The hosts chose different networks, as when one has no working RDMA device and falls back to sockets."}]
    advice: List the devices on each host.
    command: ibv_devinfo | grep -E 'hca_id|state'
  - signs: ['wrong magic']
    role: advisory
    meaning: something other than this job connected to one of NCCL's ports
    source: N 1871
    causes: [{text: "A port scanner, another service or another job uses the same interface and port."}]

  # InfiniBand and RoCE.
  - signs: ['Attempted to (connect|merge) incompatible devices', 'is incompatible with the local', 'different link.?layer']
    meaning: NCCL paired an InfiniBand port with a RoCE one
    source: NVIDIA/nccl, src/transport/net_ib
    causes: [{text: "The hosts have NICs of both kinds, such as a storage or management port. Keep one kind with NCCL_IB_HCA."}]
    command: ibv_devinfo | grep -E 'hca_id|link_layer'
  - signs: ['ibv_reg_dmabuf_mr failed']
    meaning: a NIC could not register GPU memory through DMA-BUF
    source: N 778
    causes: [{text: The NIC's driver or the kernel is too old for DMA-BUF.}]
    advice: This falls back to nvidia_peermem.
    rerun: NCCL_DMABUF_ENABLE=0
  - signs: ['ibv_reg_mr\w* failed.*(Bad address|Invalid argument|Operation not supported)']
    meaning: a NIC could not register GPU memory
    source: N 1842; Mellanox/nv_peer_memory 115
    causes:
      - text: nvidia_peermem is missing, or does not match the GPU's or the NIC's driver.
      - text: This GPU has no GPUDirect RDMA, or too small a BAR1 window for it.
        first: [never_gpudirect]
      - text: The driver is too old for the memory that this NCCL allocates; NCCL_CUMEM_ENABLE=0 shows that.
        only: ['!NCCL_CUMEM_ENABLE=0']
    advice: If this gets through, the fault is in GPUDirect RDMA.
    rerun: NCCL_NET_GDR_LEVEL=LOC
  - signs: ['ibv_reg_mr', 'ibv_create_(cq|qp) failed']
    meaning: a NIC could not register memory
    source: guide, networking
    causes:
      - text: The limit on locked memory is too low, or the pod lacks IPC_LOCK.
      - text: nvidia_peermem is missing or does not match the driver.
    advice: From where the job runs, this must say unlimited.
    command: ulimit -l
  - signs: ['ibv_modify_qp failed.*(Invalid argument|No such device|No data available|Cannot assign)']
    meaning: a queue pair could not be given its address
    source: guide, networking; N 925; N 799
    causes:
      - text: NCCL_IB_GID_INDEX is not the index of the NIC's RoCE v2 address. From NCCL 2.21, leave it unset.
        only: ['!infiniband', roce]
        command: show_gids
      - text: The NIC's network interface has no address, or is outside the container's network namespace.
        only: ['!infiniband', roce]
      - text: NCCL chose a port that is not on the cluster's fabric. Name the right ones in NCCL_IB_HCA.
        command: ibv_devinfo | grep -E 'hca_id|state|link_layer'
  - signs: ['ibv_modify_qp failed']
    meaning: a NIC found no route to its peer
    source: N 2013; T 185; T 227
    causes:
      - text: The NICs are on subnets that do not reach each other, as rails often are. NCCL_CROSS_NIC=0 keeps traffic on its rail.
        rerun: NCCL_CROSS_NIC=0
      - text: NCCL chose the wrong NICs or addresses (NCCL_IB_HCA, NCCL_IB_GID_INDEX).
        first: [NCCL_CROSS_NIC=0]
        command: show_gids
  - signs: ['with (error |status=)(4|9|10|11)\b', '(LOC_PROT|REM_ACCESS|REM_OP|REM_INV_REQ)_ERR', 'local (access violation|catastrophic)']
    meaning: a NIC was refused access to memory
    source: T 252; N 214; N 1710
    causes:
      - text: PCIe ACS or the IOMMU blocks GPUDirect RDMA; the error then goes away with NCCL_NET_GDR_LEVEL=LOC.
        only: ['!never_gpudirect !NCCL_NET_GDR_LEVEL=LOC']
      - text: nvidia_peermem does not match the driver.
        only: ['!never_gpudirect !NCCL_NET_GDR_LEVEL=LOC']
      - text: The IOMMU blocks the NIC's access to host memory, or the NIC's driver or firmware is at fault.
        only: [never_gpudirect, NCCL_NET_GDR_LEVEL=LOC]
        advice: Look on the host that printed this.
        command: sudo dmesg | grep -iE 'iommu|smmu|dmar|mlx5'
    advice: Look for SrcValid+, which means that ACS is on.
    command: sudo lspci -vvv | grep ACSCtl
  - signs: ['with (error |status=)12\b', 'IBV_WC_RETRY_EXC_ERR']
    role: may_follow
    meaning: an RDMA peer did not answer
    source: N 426; N 1664; N 1405; guide, networking
    causes:
      - text: The path does not carry packets as large as the NICs' MTU, since small messages passed. A switch port has a smaller MTU.
        only: ['small_rows_only !infiniband']
        advice: Send a full packet between the two NICs' addresses.
        command: ping -M do -s 4200 "$peer"
      - text: The hosts cannot reach each other on the NICs that NCCL chose (NCCL_IB_HCA, rails that are not joined).
        first: ['no_rows !roce']
      - text: RoCE uses the wrong address or traffic class (NCCL_IB_GID_INDEX, NCCL_IB_TC), or a switch filters it.
        only: ['!infiniband', roce]
        first: [no_rows roce]
        advice: Run ib_write_bw between the two NICs with the RoCE v2 index from this list.
        command: show_gids
      - text: RoCE drops packets under load, because PFC or ECN is not set alike on the NICs and switches.
        only: ['some_rows !infiniband']
        first: ['roce !small_rows_only']
        command: rdma statistic
      - text: A link is down or flapping.
        first: ['some_rows !small_rows_only']
      - text: The peer died first, or a large job outran NCCL_IB_TIMEOUT.
    advice: Check the ports, then run ib_write_bw between the two NICs.
    command: ibv_devinfo | grep -E 'hca_id|state|link_layer'
  - signs: ['with (error |status=)5\b', 'WR_FLUSH_ERR']
    role: follows
    meaning: a connection was already broken
    source: N 1405; N 1737
    causes: [{text: Another completion failed first; its own error is the cause.}]

  # libfabric: EFA and Slingshot.
  - signs: ['NET/OFI.*Unable to register memory.*(Cannot allocate memory|type = 1)']
    meaning: libfabric could not register host memory
    source: N 563; O 70
    causes:
      - text: The limit on locked memory is too low.
      - text: The connections of an all-to-all need more pinned memory than the NIC can register. Lower NCCL_BUFFSIZE.
        only: [all_to_all]
    advice: From where the job runs, this must say unlimited.
    command: ulimit -l
  - signs: ['NET/OFI.*Unable to register memory']
    meaning: libfabric could not register GPU memory
    source: O 584; awslabs/awsome-distributed-ai 203
    causes:
      - text: libfabric is too old for NCCL 2.19 and later. Upgrade the EFA installer to 1.29.1, or set FI_EFA_SET_CUDA_SYNC_MEMOPS=0.
        only: ['!slingshot !nccl<2.19']
        rerun: FI_EFA_SET_CUDA_SYNC_MEMOPS=0
      - text: libfabric was built without support for this GPU, or the NIC's driver cannot reach its memory.
    command: fi_info --version
  - signs: ['NET/OFI.*Couldn''t open a fabric access domain']
    meaning: libfabric could not open the NIC
    source: reports from LUMI and Polaris
    causes:
      - text: The job has no Slingshot VNI, as a job on one node by default does not. Give srun --network=single_node_vni.
        only: ['!efa']
        first: [one_node]
      - text: The container lacks the host's libfabric or its devices.
    command: fi_info -l
  - signs: ['NET/OFI.*(Couldn''t open AV|Creating new endpoint.*failed|Disabling shared memory failed|Couldn''t allocate endpoint|initialization failed|Unable to find a protocol|No eligible providers)']
    meaning: the libfabric plugin could not start
    source: O 24; O 803; O 889
    causes:
      - text: The plugin and libfabric are of versions that do not match, or it was built without the platform's support.
      - text: The NICs are not attached to the instance, or not passed to the container.
      - text: The limit on locked memory is too low.
    advice: The network's provider must be listed from where the job runs.
    command: fi_info -l
  - signs: ['NET/OFI.*completed with error', 'Unresponsive (receiver|remote)', 'Unreachable remote']
    role: may_follow
    meaning: a libfabric peer did not answer
    source: O 161; N 1597; ofiwg/libfabric pull 10410; eth-cscs/cscs-docs
    causes:
      - text: The security group does not allow all traffic from and to itself. EFA needs both rules, even where TCP works.
        only: ['!slingshot']
        first: [no_rows]
        advice: Check the group's inbound and outbound rules, then run this between the two hosts.
        command: fi_pingpong -p efa
      - text: The instances are in different subnets or availability zones.
        only: ['!slingshot no_rows']
      - text: The peer died first, or its NIC failed.
        first: [some_rows]
      - text: Slingshot's queues overflowed. Set the FI_CXI_ variables that the site advises.
        only: [slingshot]

  # TCP and the launcher.
  - signs: ['no socket interface found', 'No usable listening interface', 'NET/Socket : no interface found']
    meaning: NCCL found no network interface
    source: guide, networking
    causes: [{text: NCCL_SOCKET_IFNAME matches no interface that is up on this host.}]
    advice: Set it to an interface that every host has.
    command: ip -brief address
  - signs: ['Socket creation failed : Address family not supported']
    meaning: NCCL found no usable IP interface
    source: T 14
    causes: [{text: "The container has no network interface that NCCL can use. Give Docker --net=host, or set NCCL_SOCKET_IFNAME."}]
    advice: List the interfaces from where the job runs.
    command: ip -brief address
  - signs: ['ssh: connect to host', 'Host key verification failed', 'Could not resolve hostname', 'Permission denied \(', 'unable to reliably start']
    meaning: the launcher could not log in to a host
    source: guide, runtime and MPI issues
    causes: [{text: "A host is down, its name does not resolve, or ssh needs a password."}]
    advice: Start `hostname` with the same launcher.
  - signs: ['No route to host', 'Connection timed out', 'Network is unreachable', 'Software caused connection abort']
    meaning: the ranks could not connect over TCP
    source: guide, networking
    causes:
      - text: NCCL chose an interface that does not join the hosts, such as docker0. Set NCCL_SOCKET_IFNAME to one that does.
      - {text: A firewall blocks its ports., first: [NCCL_SOCKET_IFNAME]}
    advice: Compare the hosts' interfaces with those in the log.
    command: ip -brief address
  - signs: ['Connection refused', 'socketStartConnect', 'socketPollConnect']
    role: may_follow
    meaning: a rank's port was closed
    source: guide, networking
    causes:
      - {text: "NCCL chose an address that every host has, such as docker0's. Set NCCL_SOCKET_IFNAME.", only: ['!one_node']}
      - {text: Another rank died first.}
      - {text: A firewall rejects NCCL's ports.}
    advice: Compare the hosts' interfaces with those in the log.
    command: ip -brief address
  - signs: ['error while loading shared libraries', 'command not found', 'execve\(\):', 'unable to (launch|find) the specified', 'undefined symbol']
    meaning: a host lacks the program or a library of it
    source: the launchers' own messages
    causes: [{text: "The test or a library is missing or of another version on a host, or PATH and LD_LIBRARY_PATH do not reach the ranks."}]
    advice: Look for "not found" on that host.
    command: ldd "$(command -v all_reduce_perf)"
  - signs: ['not enough slots']
    meaning: mpirun was given fewer slots than ranks
    source: Open MPI's own message
    causes: [{text: "The list of hosts gives no slots, as in -H a:8,b:8."}]
  - signs: ['PMIX ERROR.*gds_ds12']
    role: advisory
    meaning: PMIx's shared store failed
    source: guide, runtime and MPI issues
    causes: [{text: An old PMIx has a fault in that store.}]
    rerun: PMIX_MCA_gds=hash
  - signs: ['UCX +ERROR', 'Failed to resolve UCX endpoint']
    meaning: MPI's own transport failed, before NCCL
    source: guide, runtime and MPI issues
    causes: [{text: UCX chose devices that do not join the hosts. The tests need MPI only to start.}]
    rerun: UCX_TLS=self,sm,tcp
  - signs: ['error occurred in MPI_Init', 'libmpi\.so[.0-9]*\(']
    meaning: MPI failed, before NCCL
    source: T 18; guide, runtime and MPI issues
    causes:
      - text: The test runs with another MPI than it was built with, or srun lacks the matching --mpi option.
      - text: MPI chose an interface that does not join the hosts (OMPI_MCA_btl_tcp_if_include).
    command: srun --mpi=list
  - signs: ['DUE TO NODE FAILURE']
    meaning: Slurm lost a node
    source: Slurm's own message
    causes: [{text: A host crashed or stopped answering.}]
    command: sinfo -R
  - signs: ['Out Of Memory', 'oom.kill']
    meaning: the host's memory ran out
    source: Slurm's own message
    causes: [{text: The job's limit on memory is too low for the buffers that NCCL pins.}]

  # Errors that many causes end in.
  - signs: ['illegal memory access', 'unspecified launch failure', 'illegal instruction', 'misaligned address', 'Memory access fault by GPU']
    vague: true
    meaning: a kernel crashed on the GPU
    source: T 287; N 2418
    causes:
      - {text: "NCCL has a fault on this GPU that a later version may mend, or is older than the headers that the test was built with."}
      - {text: A GPU or an NVLink is faulty. dmesg then has an Xid line., first: [linked_gpus]}
      - {text: The IOMMU or PCIe ACS blocks peer access., only: ['!linked_gpus !NCCL_P2P_DISABLE=1']}
    advice: Look on the host that printed this.
    command: sudo dmesg | grep -E 'Xid|amdgpu'
  - signs: ['Segmentation fault', 'signal 11']
    role: may_follow
    vague: true
    meaning: a process crashed
    source: guide, runtime issues; T 18
    causes:
      - {text: "An unlimited stack (ulimit -s) gives NCCL's threads only 2 MB, too little to search a large NVLink domain.", only: ['linked_hosts no_rows']}
      - {text: "The test, NCCL, its plugin and MPI were not built for each other."}
    advice: The backtrace names the library.
  - signs: ['Connection (closed|reset) by (remote )?peer', 'Broken pipe', 'remote process exited', 'Socket recv failed while polling', 'Failed to execute operation',
            'Proxy Call to rank', 'Error encountered progressing operation', 'Accept failed', 'Could not receive type from localRank', 'Mismatched collective']
    role: follows
    meaning: this rank lost a peer
    source: N 795; T 166; T 15
    causes:
      - text: Another rank died first; its own error is the cause, and is not in this log.
      - {text: "A link is down, or the hosts cannot reach each other on the NICs that NCCL chose.", only: ['!one_node']}
    advice: The first NCCL WARN line from this command will say which.
    rerun: ""

# What the table shows where no message says why.
symptoms:
  hang:
    source: T 115; N 257; T 117; N 1706; guide; eth-cscs/cscs-docs
    causes:
      - text: The hosts cannot reach each other on the NICs that NCCL chose (NCCL_SOCKET_IFNAME, NCCL_IB_HCA, the RoCE GID index, a firewall).
        only: ['!one_node']
      - text: The security group does not allow all traffic from and to itself, which EFA needs.
        only: ['efa !one_node']
        first: [efa]
      - text: The driver reports peer access between consumer cards that does not work; a later driver says so.
        only: ['never_gpudirect !NCCL_P2P_DISABLE=1 !NCCL_P2P_LEVEL=LOC']
      - text: The IOMMU or PCIe ACS blocks transfers between the GPUs.
        only: ['!NCCL_P2P_DISABLE=1 !NCCL_P2P_LEVEL=LOC']
        first: [one_node]
        advice: "If this command gets through, that is the cause: set iommu=pt, or turn ACS off."
        rerun: NCCL_P2P_DISABLE=1
      - text: Peer access is off already, so a GPU or its driver has stalled, or the path through shared memory has.
        only: ['one_node NCCL_P2P_DISABLE=1', 'one_node NCCL_P2P_LEVEL=LOC']
      - text: Reduction in the NVSwitches (NVLS) cannot be set up; NCCL_NVLS_ENABLE=0 shows that.
        only: ['linked_gpus !amd !NCCL_NVLS_ENABLE=0']
      - text: Slingshot's eager messages stall; FI_CXI_RDZV_THRESHOLD=0 and FI_CXI_RDZV_EAGER_SIZE=0 turn them off.
        only: [slingshot]
      - {text: "The run is still going, or the log was cut short.", only: ['!killed']}
    advice: The log cannot tell these apart. See where the debug output stops.
    rerun: ""
  incomplete:
    source: guide, networking
    causes:
      - text: The path does not carry packets as large as the NICs' MTU, since only small messages passed.
        only: ['small_rows_only !one_node !infiniband']
        advice: Send a full packet between the two NICs' addresses.
        command: ping -M do -s 4200 "$peer"
      - text: A time limit or a signal ended the job.
      - text: A link or a rank stalled under load.
      - {text: "RoCE drops packets or deadlocks under load: check PFC and ECN.", only: [roce]}
      - {text: "The run is still going, or the log was cut short.", only: ['!killed']}
    advice: The log cannot tell these apart. See where the debug output stops.
    rerun: ""
  not_started:
    source: guide, runtime and MPI issues
    causes:
      - text: A host is down, or cannot be reached.
      - text: The program or a library is missing on a host.
      - text: MPI cannot start between the hosts.
    advice: Read the launcher's messages in the log.
  corruption:
    source: N 1403; guide, GPU troubleshooting
    causes:
      - {text: "A network plugin, or a version of NCCL, that does not match the rest of the stack.", only: ['!one_node']}
      - {text: The LL128 protocol on a path that reorders writes., only: ['!NCCL_PROTO=Simple'], first: [NCCL_PROTO=LL128]}
      - {text: Peer access that the driver grants and the PCIe path does not carry; NCCL_P2P_DISABLE=1 shows that., only: ['!linked_gpus !NCCL_P2P_DISABLE=1 !NCCL_P2P_LEVEL=LOC']}
      - text: A faulty GPU, link or NIC.
        advice: Keep jobs off these nodes, and halve the set of them until the faulty one is left.
    advice: Keep jobs off these nodes. If this command is clean, the protocol is at fault; if not, try another plugin, then halve the set of nodes until the faulty one is left.
    rerun: NCCL_PROTO=Simple
  collapse:
    source: guide, networking
    causes:
      - text: RoCE drops packets once messages fill the switches' buffers, because PFC or ECN is not set alike on the NICs and switches.
        only: ['!one_node !infiniband !efa !slingshot !sockets']
        first: [roce]
        advice: See whether these counters rise during a run.
        command: rdma statistic
      - text: NCCL changes algorithm or protocol at a size that does not suit this hardware.
        first: ['!roce']
      - text: Congestion, or another job, while those rows ran.
    advice: If a second run repeats it, see what NCCL picks at each size.
    rerun: NCCL_DEBUG_SUBSYS=INIT,TUNING
  dip:
    source: O 65
    causes:
      - text: NCCL changes algorithm or protocol at a size that does not suit this hardware.
      - text: Congestion, or another job, while those rows ran.
    advice: If it matters and a second run repeats it, see what NCCL picks at each size.
    rerun: NCCL_DEBUG_SUBSYS=INIT,TUNING
  latency:
    source: guide, performance and tuning; N 644
    causes:
      - text: NCCL_PROTO, NCCL_ALGO or the network plugin rules out the low-latency choices.
        first: [NCCL_PROTO, NCCL_ALGO]
      - text: The launcher binds ranks to CPU cores far from their GPUs, or they share cores with other work.
      - {text: "The nodes are far apart in the network, or it is congested.", only: ['!one_node']}
    advice: See what NCCL picks at each size.
    rerun: NCCL_DEBUG_SUBSYS=INIT,ENV,TUNING
  sockets:
    source: N 465; N 952
    causes:
      - text: The RDMA devices, libibverbs or the network's NCCL plugin are missing, often only in the container.
      - text: NCCL_IB_DISABLE, NCCL_NET or NCCL_IB_HCA rules the devices out.
        first: [NCCL_IB_DISABLE=1, NCCL_NET=Socket, NCCL_IB_HCA]
      - text: Their ports are down.
      - text: The cluster has no RDMA network; give a --baseline with NCCL_DEBUG=INFO, or its --system, and this is judged by its speed alone.
  gpudirect_off:
    source: N 1676; N 1412; guide, GPU troubleshooting
    causes:
      - text: Neither the peer-memory module nor DMA-BUF is available, as happens after a kernel or driver upgrade.
        advice: Check the module on each host.
        command: lsmod | grep -E 'peer_?mem'
      - text: The NIC is further from the GPU than NCCL_NET_GDR_LEVEL allows, or a virtual machine hides the PCIe layout.
        first: [far_nic, NCCL_NET_GDR_LEVEL]
        advice: See how far each NIC is from its GPU; the default limit is PXB.
        command: nvidia-smi topo -m || lspci -tv
  no_peer_access:
    source: guide, GPU troubleshooting; N 1066
    causes:
      - text: NCCL_P2P_DISABLE or NCCL_P2P_LEVEL switches peer access off.
        first: [NCCL_P2P_DISABLE=1, NCCL_P2P_LEVEL]
      - text: Each process sees only its own GPU, as under Slurm's --gpus-per-task or with a container for each rank.
      - text: The GPUs' links are down, or the fabric manager is not running.
    advice: See which GPUs can reach each other.
    command: nvidia-smi topo -p2p n || rocm-smi --showtopo
  slow_inside:
    source: guide, performance and tuning; N 644; T 115
    causes:
      - {text: "NCCL_MAX_NCHANNELS or NCCL_MAX_CTAS allows too few channels.", only: [NCCL_MAX_NCHANNELS, NCCL_MAX_CTAS]}
      - {text: "NCCL_PROTO allows only LL, which carries half as much.", only: [NCCL_PROTO=LL]}
      - {text: "The ranks were on several nodes, which the log does not show.", only: ['!one_node !several_nodes']}
      - {text: "The nodes are not in one NVLink domain, or its IMEX service is down, so they used the network.", only: [several_nodes]}
      - {text: "GPUs without peer access exchange data through host memory, as the log shows.", only: [shared_memory]}
      - text: A setting such as NCCL_P2P_DISABLE, or a wrong topology or graph file, keeps NCCL off the fast links.
        first: [NCCL_P2P_DISABLE=1, NCCL_P2P_LEVEL, NCCL_SHM_DISABLE=1, NCCL_GRAPH_FILE, NCCL_TOPO_FILE, NCCL_MNNVL_ENABLE=0]
      - text: The launcher binds each rank to a core far from its GPU. Give mpirun --bind-to none, or srun --cpu-bind=none.
        only: ['process_per_gpu !linked_gpus']
      - text: Links between the GPUs are down, or a PCIe link came up narrow or slow.
      - {text: PCIe ACS sends transfers between GPUs through the CPU., only: ['!linked_gpus']}
      - text: A GPU is throttled, or busy with another job.
    advice: The table alone cannot tell these apart. Check the links between the GPUs.
    command: nvidia-smi topo -m || rocm-smi --showtopo
  far_too_slow:
    source: N 465; N 1403; N 1676; a DGX Spark owner's notes, in which replugging took busbw from 21 to 2.8 GB/s
    causes:
      - text: The QSFP cable was replugged since the hosts started. A DGX Spark then stays near 3 GB/s until it is rebooted.
        only: [split_port]
        first: [split_port]
        advice: Reboot the hosts with the cables in place, and run the test again.
      - {text: "NCCL_MAX_NCHANNELS or NCCL_MAX_CTAS allows too few channels to use every NIC.", only: [NCCL_MAX_NCHANNELS, NCCL_MAX_CTAS]}
      - {text: "NCCL_PROTO allows only LL, which is staged in host memory.", only: [NCCL_PROTO=LL]}
      - text: "NCCL fell back to TCP sockets: the RDMA devices or the network's plugin are missing."
        only: ['!debug_lines']
        first: [NCCL_IB_DISABLE=1]
      - {text: GPUDirect RDMA is off., only: ['!gpudirect !never_gpudirect']}
      - text: The network plugin does not match this version of NCCL.
        advice: The log cannot tell these apart. See whether NCCL's own transport is faster.
        rerun: NCCL_NET_PLUGIN=none
        only: ['!efa !slingshot !NCCL_NET_PLUGIN=none']
      - text: RoCE is dropping packets, because PFC or ECN is not set alike on the NICs and switches.
        only: ['!infiniband !efa !slingshot']
        first: [roce]
        advice: See whether these counters rise during a run.
        command: rdma statistic
      - {text: All traffic shares one NIC., first: [NCCL_GRAPH_FILE]}
      - {text: PCIe ACS sends GPUDirect traffic through the CPU., only: ['!never_gpudirect']}
      - text: A link is faulty, or came up at a low rate.
    advice: The table alone cannot tell these apart. Give podplan what this command prints.
    rerun: ""
  part_of_the_rate:
    source: N 949; N 1303; T 352; T 106; NVIDIA/cluster-readiness-engine pull 287
    causes:
      - {text: "NCCL_MAX_NCHANNELS or NCCL_MAX_CTAS allows too few channels to use every NIC.", only: [NCCL_MAX_NCHANNELS, NCCL_MAX_CTAS]}
      - text: PCIe ACS sends GPUDirect traffic through the CPU, which about halves it.
        only: ['!never_gpudirect']
      - text: NCCL uses one of the two RDMA devices that the port shows as, and each carries half of its rate.
        only: [split_port]
        advice: Both must be active, and NCCL_IB_HCA must not leave one out.
        command: ibv_devinfo | grep -E 'hca_id|state'
      - text: This GPU's traffic passes through host memory, where a narrow PCIe link or a far CPU limits it.
        only: ['never_gpudirect !split_port']
        advice: Check the links of the GPUs and the NICs.
        command: sudo lspci -vvv | grep 'LnkSta:'
      - text: ECMP puts several flows on one uplink, or the uplinks are oversubscribed.
        first: ['roce many_nodes']
      - text: One node or NIC is slow, or its PCIe link came up narrow, and sets the pace for all.
      - text: Every NIC was found, but a wrong topology file or a virtual machine's flat PCIe layout leaves some idle.
        only: [debug_lines]
        first: [NCCL_TOPO_FILE, NCCL_GRAPH_FILE]
      - {text: "RoCE is dropping packets: check PFC and ECN.", only: [roce]}
      - {text: GPUDirect RDMA is off., only: ['!gpudirect !never_gpudirect']}
    advice: The table alone cannot tell these apart. SrcValid+ here means that ACS is on; if it is off, test the parts with 'podplan nccl-job'.
    command: sudo lspci -vvv | grep ACSCtl

  # hccl_test, to which none of the above applies.
  hccl_hang:
    source: Ascend's FAQ for HCCL Test
    causes:
      - text: The NPUs cannot reach each other, or one's link is down.
      - text: Processes of an earlier hccl_test are still running on one of the hosts.
      - text: The run is still going, or the log was cut short.
    advice: Check the link of each NPU on every host.
    command: hccn_tool -i "$npu" -link -g
  hccl_failed:
    source: Ascend's FAQ for HCCL Test
    advice: CANN's own logs on each host may say more.
    command: grep -r ERROR ~/ascend/log
  hccl_slow:
    source: as slow_inside and part_of_the_rate
    causes:
      - text: An NPU's link is down, slow or making errors.
      - text: Congestion, or another job on the hosts or the network.
    advice: Check the NPUs on every host, then the link of each with hccn_tool.
    command: npu-smi info

  # perftest and nvbandwidth, where they stop with no known error.
  stopped_nic:
    source: guide, networking
    causes:
      - text: The path does not carry packets as large as the NICs' MTU, since only small messages passed.
        only: [small_rows_only]
        advice: Compare this at both ends with the switches' ports. If the test passes with -m 1024, it is the MTU.
        command: ibv_devinfo | grep -E 'hca_id|mtu'
      - text: The two NICs cannot reach each other, or a link is down.
      - text: The other end stopped first, or the log was cut short.
    advice: Check the ports at both ends.
    command: ibv_devinfo | grep -E 'hca_id|state|mtu|link_layer'
  stopped_copy:
    source: guide, GPU troubleshooting
    causes:
      - text: A GPU or a link between GPUs has failed, or another process holds a GPU.
      - text: The fabric manager is not running, or between hosts the IMEX service.
    advice: Look on that host.
    command: sudo dmesg | grep Xid

  # The parts that a fleet's runs point to.
  host_inside:
    source: guide, performance and tuning
    causes:
      - text: A link between its GPUs is down, or a PCIe link came up narrow or slow.
      - text: A GPU is throttled, or busy with another job.
    advice: Compare this on that host with a good one.
    command: nvidia-smi nvlink --status && nvidia-smi -q -d PERFORMANCE || rocm-smi --showtopo --showclocks
  host_network:
    source: T 106; guide, networking
    causes:
      - text: One of its NICs or cables is down, slow or making errors.
      - text: "It is set up differently: PCIe ACS, GPUDirect RDMA, firmware or driver."
    advice: Compare this on that host with a good one.
    command: ibstat | grep -E 'State|Rate' && sudo lspci -vvv | grep -E 'ACSCtl|LnkSta:'
  nic:
    source: guide, networking
    causes:
      - text: The NIC, its cable or its switch port came up at a low rate, or is making errors.
      - text: Its PCIe link, or that of its GPU, came up narrow or slow.
    advice: Compare the port's rate and errors with its neighbours'.
    command: ibstat | grep -E '^CA|State|Rate' && sudo lspci -vvv | grep 'LnkSta:'
  switch:
    source: guide, networking
    causes:
      - text: Some of its ports or uplinks are down, at a low rate or making errors.
      - text: Its firmware, routing or congestion settings differ from the others'.
      - text: It is oversubscribed by design. If so, say it with --set spine.oversubscription=2.
    advice: Read the state and the error counters of its ports.
    command: sudo ibdiagnet
  group:
    source: guide, networking
    causes:
      - text: They share a switch, a rack's cooling or power, or an image.
    advice: Give --topology to see whether a switch joins them.
  path:
    source: N 325
    causes:
      - text: "A routing collision: several of their flows share a link."
      - text: A faulty cable or port between their switches.
      - text: Other traffic on that path while the test ran.
    advice: Repeat the run on a quiet network. If more queue pairs help, it is routing.
    rerun: NCCL_IB_QPS_PER_CONNECTION=4
