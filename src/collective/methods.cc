#include "collective/methods.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/arithmetic.h"

namespace podplan::collective {
namespace {

using hardware::Link;
using hardware::Scheme;

// NCCL prefers a ring to NVLS on four GPUs or fewer. It gathers through the switch on at most 32, and published runs
// on several NVL72 racks show no sign of NVLSTree.
constexpr int kFewestNvlsRanks = 5;
constexpr int kMostNvlsHeads = 32;
// Point-to-point channels are shared out among at most this many peers.
constexpr int kMostChannelPeers = 8;

std::string_view GenerationOf(const hardware::System& system) {
  return system.gpu_spec ? std::string_view(system.gpu_spec->generation) : std::string_view();
}

struct Protocol {
  std::string_view name;
  Scheme ring;
  Scheme tree;
  Seconds launch;
  PerLink ring_trips;
  PerLink tree_trips;
  PerLink efficiency;
  Seconds ramp;
  PerLink growth_trips;
  Bytes grown_at;
  Bytes chunk;
};

class Builder {
 public:
  Builder(const hardware::System& system, const Layout& layout, const evidence::Constants& constants)
      : layout_(layout),
        constants_(constants),
        generation_(GenerationOf(system)),
        since_blackwell_(system.gpu_spec && system.gpu_spec->Since(hardware::kBlackwell)),
        ranks_(layout.ranks()),
        launch_(LaunchOverhead(system, constants)),
        hop_scale_(Scale("hop_scale")),
        ramp_scale_(Scale("ramp_scale")),
        efficiency_{InsideEfficiency(), Get("network.efficiency")},
        widening_(Time("channels.widening_us") * Scale("widening_scale")),
        widened_at_(KiB(Get("channels.widened_kib"))),
        drain_(Get("ring.drain")),
        tree_efficiency_{Get("tree.efficiency"), Get("tree.network_efficiency")},
        pair_(layout.domains() == 2 ? layout.Outermost(Scheme::kTwoNodeTree) : hardware::Correction{}) {}

  Methods Build(Library library) const {
    Methods methods;
    methods.all_reduce.reserve(10);
    const Protocol simple = ReadProtocol("Simple", "simple", Scheme::kRingSimple, Scheme::kTreeSimple);
    Protocol ll = ReadProtocol("LL", "ll", Scheme::kRingLl, Scheme::kTreeLl);
    ll.efficiency.inside *= Scale("ll_scale");
    AddRingsAndTree(ll, methods);
    if (!layout_.Uses(Link::kPcie)) {
      AddRingsAndTree(ReadProtocol("LL128", "ll128", Scheme::kRingLl128, Scheme::kTreeLl128), methods);
    }
    AddRingsAndTree(simple, methods);
    AddSwitchReduction(simple, methods);
    if (layout_.per_domain() == 1 && ranks_ > 2) methods.gather.push_back(Pat(simple));
    methods.all_to_all.push_back(AllToAll(library));
    AddSendRecv(methods);
    if (library != Library::kNccl && HasOwnAllReduce(library)) AddOwnAllReduce(library, methods);
    return methods;
  }

 private:
  double Get(std::string_view name) const { return constants_.Get(name); }
  Seconds Time(std::string_view name) const { return Microseconds(Get(name)); }
  double Scale(std::string_view name) const { return constants_.Get(generation_, name); }
  PerLink Trips(double inside, double network) const { return {inside * hop_scale_, network * hop_scale_}; }

  double InsideEfficiency() const {
    if (layout_.Uses(Link::kPcie)) {  // More flows share the host's bridges and memory.
      return Get("pcie.efficiency") * std::pow(2.0 / layout_.per_domain(), Get("pcie.crowding"));
    }
    return layout_.Uses(Link::kMesh) ? Get("mesh.efficiency") : Get("switch.efficiency") * Scale("efficiency_scale");
  }

  Protocol ReadProtocol(std::string_view name, std::string_view scope, Scheme ring, Scheme tree) const {
    const auto get = [&](std::string_view constant) { return constants_.Get(scope, constant); };
    const double network_trips = get("network_trips");
    return {name,
            ring,
            tree,
            launch_ + Microseconds(get("setup_us")) * Scale("setup_scale"),
            Trips(get("ring_trips"), network_trips),
            Trips(get("tree_trips"), network_trips),
            {efficiency_.inside * get("share"), efficiency_.network * get("network_share")},
            Microseconds(get("ramp_us")) * ramp_scale_,
            Trips(get("growth_trips"), get("network_growth_trips")),
            KiB(get("grown_kib")),
            KiB(get("chunk_kib"))};
  }

  void AddRingsAndTree(const Protocol& protocol, Methods& methods) const {
    methods.all_reduce.push_back(Ring(protocol, 2));
    methods.gather.push_back(Ring(protocol, 1));
    methods.rooted.push_back(Ring(protocol, 0));
    if (layout_.branches()) methods.all_reduce.push_back(Tree(protocol));
  }

  // Each lap moves a share of 1 / ranks in each of ranks - 1 steps. With no laps, the whole message streams along a
  // chain from the root. The last step leaves part of a local copy to do.
  Method Ring(const Protocol& protocol, int laps) const {
    const int steps = std::max(laps, 1) * (ranks_ - 1);
    const double sent = laps ? 1.0 * steps / ranks_ : 1;
    const double drain = laps ? 1 + drain_ / steps : 1;
    const Bandwidth bus = std::min(layout_.ChainRate(protocol.ring) * protocol.efficiency.inside / drain,
                                   layout_.DomainRate(protocol.ring) * protocol.efficiency.network);
    return {.algorithm = "ring",
            .protocol = protocol.name,
            .rounds = steps,
            .sent_share = sent,
            .launch = protocol.launch,
            .hops = layout_.RingLatency(protocol.ring, protocol.ring_trips, steps, laps),
            .rate = bus / sent,
            .ramp = protocol.ramp * layout_.Outermost(protocol.ring).ramp,
            .widening = widening_,
            .widened_at = widened_at_,
            .overlapped = protocol.ring == Scheme::kRingSimple};
  }

  // In a double binary tree a domain sends the message up and down, but each of a pair sends it just once.
  Bandwidth TreeRate(Bandwidth inside, Bandwidth network, double efficiency) const {
    return std::min(inside, layout_.domains() == 2 ? network : network * efficiency / 2) * pair_.bandwidth;
  }

  // Up and down again.
  Seconds TreeHops(Scheme scheme, PerLink trips) const {
    return 2 * layout_.TreeLatency(scheme, {trips.inside, trips.network * pair_.latency});
  }

  // Full chunks add handshakes to every hop, and `chunk` bytes through the NIC to each hop on a network.
  Seconds TreeGrowth(Scheme scheme, PerLink trips, Bytes chunk) const {
    const Seconds forwarding = 2 * std::log2(layout_.domains()) * (chunk / layout_.NicRate(scheme));
    return (TreeHops(scheme, trips) + forwarding) * layout_.Outermost(scheme).ramp * pair_.ramp;
  }

  Method Tree(const Protocol& protocol) const {
    const Seconds hops = TreeHops(protocol.tree, protocol.tree_trips);
    const Bandwidth inside = layout_.ChainRate(protocol.tree) * tree_efficiency_.inside / 2;
    const Bandwidth network = layout_.DomainRate(protocol.tree) * protocol.efficiency.network;
    return {.algorithm = "tree",
            .protocol = protocol.name,
            .rounds = 2 * layout_.TreeDepth(),
            .sent_share = ranks_ == 2 ? 1.0 : 2.0,
            .launch = protocol.launch,
            .hops = hops,
            .rate = TreeRate(inside * protocol.efficiency.inside, network, tree_efficiency_.network),
            .widening = widening_,
            .widened_at = widened_at_,
            .growth = TreeGrowth(protocol.tree, protocol.growth_trips, protocol.chunk),
            .grown_at = protocol.grown_at};
  }

  // Parallel aggregated trees: a logarithmic number of steps, but a little work for every rank.
  Method Pat(const Protocol& simple) const {
    Method method = Ring(simple, 1);
    method.algorithm = "pat";
    method.rounds = CeilLog2(ranks_);
    method.hops = layout_.TreeLatency(simple.ring, simple.tree_trips) + ranks_ * Time("pat.rank_us");
    method.rate *= Get("pat.efficiency");
    return method;
  }

  // The switch reads the whole message from each GPU and sends it the sum of its own share, which it then multicasts.
  Method Nvls(const Protocol& simple) const {
    const int local = layout_.per_domain();
    const double sent = 1 + 1.0 / local;
    return {.algorithm = "nvls",
            .protocol = simple.name,
            .rounds = 2,
            .sent_share = sent,
            .launch = simple.launch,
            .hops = layout_.HopLatency(Scheme::kNvls, Trips(Get("nvls.trips"), 0)),
            .rate = layout_.InsideRate(Scheme::kNvls) * efficiency_.inside * Get("nvls.efficiency") / sent,
            .ramp = Time("nvls.ramp_us") * local * ramp_scale_ * layout_.Outermost(Scheme::kNvls).ramp};
  }

  Method NvlsTree(Method nvls) const {
    nvls.algorithm = "nvls_tree";
    nvls.rounds += 2 * CeilLog2(layout_.domains());
    nvls.hops += TreeHops(Scheme::kNvls, Trips(0, Get("nvls.network_trips")));
    nvls.rate = TreeRate(nvls.rate, layout_.DomainRate(Scheme::kNvls) * efficiency_.network, 1);
    nvls.growth = TreeGrowth(Scheme::kNvls, Trips(0, Get("nvls.network_growth_trips")), KiB(Get("nvls.chunk_kib")));
    nvls.grown_at = KiB(Get("nvls.grown_kib"));
    return nvls;
  }

  // SHARP: each domain reduces as `inside` does, then sends the message to the network's switches once.
  Method CollNet(Method inside, Bandwidth inside_rate, Seconds inside_hops) const {
    inside.algorithm = "collnet";
    inside.rounds = 4;
    inside.hops = inside_hops + layout_.HopLatency(Scheme::kNvls, Trips(0, 2 * Get("nvls.network_trips")));
    inside.rate =
        std::min(inside_rate, layout_.DomainRate(Scheme::kNvls) * efficiency_.network) * Get("collnet.efficiency");
    return inside;
  }

  void AddSwitchReduction(const Protocol& simple, Methods& methods) const {
    const int local = layout_.per_domain();
    const bool sharp = layout_.Reduces(/*scale_up=*/false);
    if (!layout_.Reduces(/*scale_up=*/true) || local < kFewestNvlsRanks) {
      if (!sharp) return;
      methods.all_reduce.push_back(CollNet(Tree(simple), layout_.ChainRate(Scheme::kNvls) * efficiency_.inside / 2,
                                           2 * layout_.HopLatency(Scheme::kNvls, {simple.tree_trips.inside, 0})));
      return;
    }
    const Method nvls = Nvls(simple);
    if (layout_.domains() == 1) methods.all_reduce.push_back(nvls);
    if (local > kMostNvlsHeads) return;
    if (layout_.domains() == 1) {
      Method& gather = methods.gather.emplace_back(nvls);
      gather.rate *= gather.sent_share;
      gather.rounds = 1;
      gather.sent_share = 1;
    } else {
      methods.all_reduce.push_back(NvlsTree(nvls));
    }
    if (sharp) methods.all_reduce.push_back(CollNet(nvls, nvls.rate, nvls.hops));
  }

  // Sends to `peers` ranks at once, each of which gets 1 / `shares` of the message.
  Method Direct(PerLink peers, int shares) const {
    const PerLink trips =
        Trips(Get("direct.trips") + Get("direct.peer_trips") * peers.inside, Get("direct.network_trips"));
    return {.algorithm = "direct",
            .launch = launch_,
            .hops = layout_.FanLatency(trips, Get("direct.network_peer_trips") * peers.network * hop_scale_),
            .ramp = Time("direct.ramp_us") * ramp_scale_ * layout_.Outermost(Scheme::kDirect).ramp,
            .widening = Time("direct.widening_us"),
            .widened_at = KiB(Get("direct.widened_kib")) * shares};
  }

  PerLink DirectEfficiency() const {
    return {efficiency_.inside * Get("direct.share"), efficiency_.network * Get("direct.network_share")};
  }

  // The engines' dispatch kernels post every send at once from the GPU, where NCCL works through its peers.
  Method AllToAll(Library library) const {
    const double local = layout_.per_domain();
    Method method = Direct(library == Library::kNccl ? PerLink{local - 1, ranks_ - local} : PerLink{0, 0}, ranks_);
    method.sent_share = (ranks_ - 1.0) / ranks_;
    method.rate = layout_.ExchangeRate(DirectEfficiency(), Get("direct.own_share"));
    return method;
  }

  // A send gets its peer's share of the channels, and more of them only when the message is large.
  void AddSendRecv(Methods& methods) const {
    const int local = layout_.per_domain();
    const bool mesh = layout_.Uses(Link::kMesh);
    const Bandwidth inside = layout_.InsideRate(Scheme::kDirect) * DirectEfficiency().inside / (mesh ? local - 1 : 1);
    Bandwidth network = layout_.NicRate(Scheme::kDirect) * DirectEfficiency().network;
    if (layout_.domains() > 1 && layout_.leaves_gpus_idle()) {
      network = std::min(network, GBps(Get("send.lone_gb_per_s")));
    }
    Method method = Direct({0, 0}, 1);
    method.rate = std::min(inside, network);
    const Bandwidth narrow = inside * 2 / std::min(local, kMostChannelPeers);
    if (layout_.Uses(Link::kSwitch) && narrow < method.rate) {
      methods.send_recv.emplace_back(method).rate = narrow;
      method.least_transfer = Time("send.wide_us");
    }
    methods.send_recv.push_back(method);
  }

  bool HasOwnAllReduce(Library library) const {
    if (layout_.domains() > 1) return false;
    const OwnAllReduce& own = OwnAllReduceOf(library);
    if (!layout_.in_one_node()) return own.spans_rack && since_blackwell_;
    if (layout_.Uses(Link::kPcie)) return ranks_ == 2;
    return std::ranges::count(own.ranks, ranks_) > 0;
  }

  // The most specific of GENERATION.LIBRARY.limit_mib_RANKS and its shorter forms.
  Bytes OwnLimit(const std::string& library) const {
    const std::string limit = library + ".limit_mib";
    const std::string by_ranks = limit + "_" + std::to_string(ranks_);
    const bool specific = constants_.Has(by_ranks) || constants_.Has(std::string(generation_) + "." + by_ranks);
    return MiB(constants_.Get(generation_, specific ? by_ranks : limit));
  }

  // In one shot each rank reads every other's whole message. In two it reduces its own share, then gathers the rest.
  void AddOwnAllReduce(Library library, Methods& methods) const {
    const std::string name(kLibraries[library]);
    const auto get = [&](const char* constant) { return constants_.Get(generation_, name + constant); };
    const Bandwidth link = layout_.InsideRate(Scheme::kRingSimple) * efficiency_.inside * get(".share");
    const Seconds launch = Microseconds(get(".launch_us")) * Scale("graph_scale");
    const Bytes limit = OwnLimit(name);
    const auto add = [&](std::string_view algorithm, int rounds, double sent, double trips, double efficiency) {
      methods.all_reduce.push_back({.algorithm = algorithm,
                                    .rounds = rounds,
                                    .sent_share = sent,
                                    .launch = launch,
                                    .hops = layout_.HopLatency(Scheme::kRingLl, Trips(trips, 0)),
                                    .rate = link * efficiency / sent,
                                    .largest = limit});
    };
    add("one_shot", 1, ranks_ - 1, Get("one_shot.trips") + Get("one_shot.peer_trips") * (ranks_ - 1),
        Get("one_shot.efficiency"));
    add("two_shot", 2, 2 * (ranks_ - 1.0) / ranks_, get(".two_shot_trips"), 1);
  }

  const Layout& layout_;
  const evidence::Constants& constants_;
  std::string_view generation_;
  bool since_blackwell_;
  int ranks_;
  Seconds launch_;
  double hop_scale_;
  double ramp_scale_;
  PerLink efficiency_;
  Seconds widening_;
  Bytes widened_at_;
  double drain_;
  PerLink tree_efficiency_;
  hardware::Correction pair_;
};

}  // namespace

const std::vector<Method>& Methods::operator[](Op op) const {
  switch (op) {
    case Op::kAllReduce:
      return all_reduce;
    case Op::kAllGather:
    case Op::kReduceScatter:
      return gather;
    case Op::kAllToAll:
      return all_to_all;
    case Op::kSendRecv:
      return send_recv;
    default:
      return rooted;
  }
}

Methods MethodsOf(const hardware::System& system, const Layout& layout, Library library,
                  const evidence::Constants& constants) {
  return Builder(system, layout, constants).Build(library);
}

Seconds LaunchOverhead(const hardware::System& system, const evidence::Constants& constants) {
  return system.launch.value_or(Microseconds(constants.Get("nccl.launch_us")) *
                                constants.Get(GenerationOf(system), "launch_scale"));
}

}  // namespace podplan::collective
