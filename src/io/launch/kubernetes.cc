// A pool is a StatefulSet, or a LeaderWorkerSet where its replicas span nodes. Either way the first pod of replica N is
// POOL-N.POOL in the cluster's DNS, so the router's list of addresses never changes.
#include <fmt/core.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "io/json.h"
#include "io/launch/common.h"
#include "io/launch/launchers.h"
#include "serving/engines/traits.h"

namespace podplan::io {
namespace {

using serving::ServerSettings;

constexpr int kSshPort = 2222;

// Kubernetes expands $(NAME) in a value, and reads $$ as $. JSON's quoting is also YAML's.
std::string LiteralValue(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped.append(letter == '$' ? 2 : 1, letter);
  return WriteJson(Value(escaped));
}

std::string_view GpuResource(const hardware::Gpu& gpu) {
  if (gpu.vendor == hardware::Vendor::kAmd) return "amd.com/gpu";
  return gpu.vendor == hardware::Vendor::kHuawei ? "huawei.com/Ascend910" : "nvidia.com/gpu";
}

class Manifests {
 public:
  Manifests(const serving::Launch& launch, const std::string& image)
      : launch_(launch), engine_(TraitsOf(launch.setup().engine)), name_(DeploymentName(launch)), image_(image) {}

  std::string All() const {
    std::vector<std::string> documents;
    if (UsesDomainAcrossNodes(launch_)) documents.push_back(ComputeDomain());
    for (const serving::PoolLaunch& pool : launch_.pools) {
      documents.push_back(pool.server.nodes() > 1 ? LeaderWorkerSet(pool) : StatefulSet(pool));
    }
    if (launch_.router) documents.push_back(Router());
    if (launch_.router || !launch_.pools.front().server.routed) documents.push_back(Service());
    return Preface() + Join(documents, "---\n");
  }

 private:
  bool UsesSsh(const ServerSettings& server) const { return engine_.mpi && server.nodes() > 1; }

  std::string PoolName(const ServerSettings& server) const {
    return fmt::format("{}-{}", name_, serving::kRoles[server.role]);
  }

  std::string Head(std::string_view version, std::string_view kind, std::string_view name) const {
    return fmt::format("apiVersion: {}\nkind: {}\nmetadata: {{name: {}, labels: {}}}\nspec:\n", version, kind, name,
                       Labels(""));
  }

  // Quoted, since a name such as "no" is not a string in YAML.
  std::string Labels(std::string_view role) const {
    return fmt::format(R"({{app: "{}"{}{}}})", name_, role.empty() ? "" : ", role: ", role);
  }

  std::string Preface() const {
    std::string text =
        LaunchPreface(launch_) + "# A gated model needs a Secret named huggingface, with the key token.\n";
    bool networked = false;
    bool ssh = false;
    for (const serving::PoolLaunch& pool : launch_.pools) {
      networked = networked || pool.server.nodes() > 1 || pool.server.role != serving::Role::kBoth;
      ssh = ssh || UsesSsh(pool.server);
    }
    if (networked) text += "# Add your cluster's RDMA devices beside each limit of GPUs; the plan assumes them.\n";
    if (ssh) text += fmt::format("# MPI needs a Secret named {}-ssh, with a key pair as id and id.pub.\n", name_);
    return text;
  }

  // NVIDIA's DRA driver opens NVLink between the nodes of the pods that claim this.
  std::string ComputeDomain() const {
    return Head("resource.nvidia.com/v1beta1", "ComputeDomain", name_ + "-nvlink") +
           fmt::format("  numNodes: 0\n  channel:\n    resourceClaimTemplate: {{name: {}-nvlink}}\n", name_);
  }

  // Keeps a replica, or the whole deployment if its KV crosses NVLink, in one domain.
  std::string DomainPlacement(const ServerSettings& server) const {
    if (!UsesDomainAcrossNodes(launch_)) return "";
    std::string claim =
        fmt::format("resourceClaims: [{{name: nvlink, resourceClaimTemplateName: {}-nvlink}}]\n", name_);
    const bool together = server.kv_path == serving::KvPath::kLinksAcrossNodes;
    if (!together && (server.nodes() == 1 || server.split.gpus() > server.setup.system.ScaleUpGpus())) return claim;
    return claim + fmt::format(R"(affinity:
  podAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: nvidia.com/gpu.clique
        labelSelector:
          matchLabels: {}
          matchExpressions: [{{key: role, operator: NotIn, values: [router]}}]
{})",
                               Labels(""),
                               together ? "" : "        matchLabelKeys: [leaderworkerset.sigs.k8s.io/group-key]\n");
  }

  // The leader starts every rank through the workers' SSH servers.
  std::string MpiScript(const ServerSettings& server, const serving::Command& command, bool leader) const {
    const std::string keys = command.preparation() + "install -m 600 /ssh/id /tmp/id\n";
    if (!leader) {
      return keys + fmt::format(
                        "mkdir -p /run/sshd\nexec /usr/sbin/sshd -D -e -p {} -h /tmp/id -o StrictModes=no "
                        "-o PasswordAuthentication=no -o AuthorizedKeysFile=/ssh/id.pub\n",
                        kSshPort);
    }
    return keys +
           fmt::format(R"sh(SSH="-i /tmp/id -p {0} -o StrictHostKeyChecking=no"
HOSTS=localhost:{1}
for worker in $(seq -f "$HOSTNAME-%g.{2}" 1 {3}); do
  until ssh $SSH "$worker" true; do sleep 5; done
  HOSTS+=,$worker:{1}
done
export OMPI_MCA_plm_rsh_args=$SSH OMPI_MCA_orte_keep_fqdn_hostnames=1
)sh",
                       kSshPort, CeilDiv(server.split.gpus(), server.nodes()), PoolName(server), server.nodes() - 1) +
           command.Line(fmt::format(
               R"(mpirun --allow-run-as-root --bind-to none -n {} -H "$HOSTS" -x PATH -x LD_LIBRARY_PATH -x HF_TOKEN)",
               server.split.gpus()));
  }

  std::string Environment(const ServerSettings& server) const {
    std::string text =
        fmt::format("- {{name: MODEL, value: {}}}\n", LiteralValue(launch_.checkpoint.value_or("SET-ME")));
    if (server.speculation().method == serving::Drafter::kEagle) text += "- {name: DRAFT, value: SET-ME}\n";
    text += "- {name: HF_TOKEN, valueFrom: {secretKeyRef: {name: huggingface, key: token, optional: true}}}\n";
    if (!server.routed) return text;
    text += fmt::format(
        "- {{name: HOST, valueFrom: {{fieldRef: {{fieldPath: status.podIP}}}}}}\n"
        "- {{name: PORT, value: \"{}\"}}\n",
        kReplicaPort);
    return server.role == serving::Role::kBoth ? text
                                               : text + fmt::format("- {{name: KV_PORT, value: \"{}\"}}\n", kKvPort);
  }

  // The variables that Kubernetes sets for each Service would be read as the engine's own settings.
  std::string Pod(std::string_view role, const std::string& script) const {
    return fmt::format(R"(metadata: {{labels: {}}}
spec:
  enableServiceLinks: false
  containers:
    - name: {}
      image: {}
      workingDir: /tmp
      command:
        - bash
        - -ec
        - |
{})",
                       Labels(role), role, WriteJson(Value(image_)), Indented(script, 10));
  }

  static std::string Probe(int port) {
    return fmt::format("ports: [{{containerPort: {0}}}]\nreadinessProbe: {{tcpSocket: {{port: {0}}}}}\n", port);
  }

  std::string ServerPod(const ServerSettings& server, bool leader) const {
    const serving::Command command = engine_.server_command(server, R"("$MODEL")");
    const bool ssh = UsesSsh(server);
    const std::string ranks = server.nodes() > 1 ? "NODE_RANK=$LWS_WORKER_INDEX HEAD=$LWS_LEADER_ADDRESS\n" : "";
    const std::string script =
        ssh ? MpiScript(server, command, leader) : ranks + command.preparation() + command.Line();

    std::string container = "env:\n" + Indented(Environment(server), 2);
    container += fmt::format("resources:\n  limits: {{{}: {}}}\n", GpuResource(server.gpu()),
                             CeilDiv(server.split.gpus(), server.nodes()));
    if (UsesDomainAcrossNodes(launch_)) container += "  claims: [{name: nvlink}]\n";
    if (server.nodes() > 1 || server.role != serving::Role::kBoth) {
      container += "securityContext: {capabilities: {add: [IPC_LOCK]}}\n";  // RDMA pins memory.
    }
    container += fmt::format("volumeMounts: [{{name: shm, mountPath: /dev/shm}}{}]\n",
                             ssh ? ", {name: ssh, mountPath: /ssh}" : "");
    if (leader) container += Probe(server.routed ? kReplicaPort : serving::kServicePort);

    std::string pod = "volumes:\n  - {name: shm, emptyDir: {medium: Memory}}\n";
    if (ssh) pod += fmt::format("  - {{name: ssh, secret: {{secretName: {}-ssh}}}}\n", name_);
    return Pod(leader ? serving::kRoles[server.role] : "worker", script) + Indented(container, 6) +
           Indented(pod + DomainPlacement(server), 2);
  }

  std::string StatefulSet(const serving::PoolLaunch& pool) const {
    const std::string name = PoolName(pool.server);
    const std::string labels = Labels(serving::kRoles[pool.server.role]);
    return Head("v1", "Service", name) +
           fmt::format("  clusterIP: None\n  publishNotReadyAddresses: true\n  selector: {}\n---\n", labels) +
           Head("apps/v1", "StatefulSet", name) +
           fmt::format(
               "  replicas: {}\n  serviceName: {}\n  podManagementPolicy: Parallel\n"
               "  selector: {{matchLabels: {}}}\n  template:\n{}",
               pool.replicas, name, labels, Indented(ServerPod(pool.server, true), 4));
  }

  // Its controller makes the headless Service.
  std::string LeaderWorkerSet(const serving::PoolLaunch& pool) const {
    return Head("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", PoolName(pool.server)) +
           fmt::format(
               "  replicas: {}\n  leaderWorkerTemplate:\n    size: {}\n"
               "    restartPolicy: RecreateGroupOnPodRestart\n    leaderTemplate:\n{}    workerTemplate:\n{}",
               pool.replicas, pool.server.nodes(), Indented(ServerPod(pool.server, true), 6),
               Indented(ServerPod(pool.server, false), 6));
  }

  std::string Router() const {
    const serving::Command command = engine_.router_command(*launch_.router);
    std::string script;
    if (!command.package().empty()) script = fmt::format("pip show -q {0} || pip install {0}\n", command.package());
    for (const auto& [server, replicas] : launch_.pools) {
      const bool with_kv_port = server.role == serving::Role::kPrefill && engine_.routes_by_kv_port;
      script += fmt::format("{0}{1}=$(seq -f '{2}-%.0f.{2}:{3}{4}' 0 {5})\n", AddressList(server.role),
                            with_kv_port ? "_KV" : "", PoolName(server), kReplicaPort,
                            with_kv_port ? fmt::format(" {}", kKvPort) : "", replicas - 1);
    }
    const std::string pod =
        Pod("router", script + command.preparation() + command.Line()) + Indented(Probe(serving::kServicePort), 6);
    return Head("apps/v1", "Deployment", name_ + "-router") +
           fmt::format("  replicas: 1\n  selector: {{matchLabels: {}}}\n  template:\n{}", Labels("router"),
                       Indented(pod, 4));
  }

  std::string Service() const {
    return Head("v1", "Service", name_ + "-api") + fmt::format("  selector: {}\n  ports: [{{name: http, port: {}}}]\n",
                                                               Labels(launch_.router ? "router" : "server"),
                                                               serving::kServicePort);
  }

  const serving::Launch& launch_;
  const serving::EngineTraits& engine_;
  std::string name_;
  const std::string& image_;
};

}  // namespace

std::string KubernetesLaunch(const serving::Launch& launch, const std::string& image) {
  if (launch.pools.front().server.kv_path != serving::KvPath::kLinksInNode) return Manifests(launch, image).All();
  serving::Launch apart = launch;
  for (serving::PoolLaunch& pool : apart.pools) pool.server.kv_path = serving::KvPath::kNetwork;
  return "# A pod sees only its own GPUs, so KV crosses the network. The plan priced the node's own links.\n" +
         Manifests(apart, image).All();
}

}  // namespace podplan::io
