#include "pool/parking.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "model/size.h"
#include "pool/reach.h"
#include "serving/batching.h"

namespace podplan::pool {
namespace {

// For each GPU of the replica, the lenders that it reaches on one tier.
using Supply = std::map<int, std::vector<int>>;

std::vector<Supply> FindSupplies(const Pool& pool, int gpus) {
  std::vector<int> ranks;
  std::vector<int> others;
  for (int node = 0; node < std::ssize(pool.nodes); ++node) {
    if (pool.nodes[node].kind == Memory::kGpu && std::ssize(ranks) < gpus) {
      ranks.push_back(node);
    } else if (pool.nodes[node].spare() > Bytes()) {
      others.push_back(node);
    }
  }
  const Reach reach(pool);
  std::vector<Supply> supplies(pool.tiers.size());
  for (const int rank : ranks) {
    for (const int lender : others) {
      if (const auto tier = reach.TierBetween(rank, lender)) supplies[*tier][rank].push_back(lender);
    }
  }
  return supplies;
}

Bytes Room(const Pool& pool, const std::vector<int>& lenders) {
  Bytes room;
  for (const int lender : lenders) room += pool.nodes[lender].spare();
  return room;
}

// Each GPU's part goes only where that GPU reaches, so the GPUs with the least room between them set the count.
double Conversations(const Pool& pool, const Supply& supply, Bytes room, Bytes shard) {
  std::map<std::vector<int>, int> sharers;
  for (const auto& [rank, lenders] : supply) ++sharers[lenders];
  double most = room / (shard * static_cast<double>(supply.size()));
  for (const auto& [lenders, gpus] : sharers) most = std::min(most, Room(pool, lenders) / (shard * gpus));
  return std::floor(most);
}

// Each GPU reads `each` from one lender, and the GPUs take their lenders in turn.
SharedRead SlowestRead(const Pool& pool, const Supply& supply, int tier, Bytes each,
                       const std::optional<Window>& window) {
  std::vector<Loan> loans;
  for (const auto& [rank, lenders] : supply)
    loans.push_back({rank, lenders[loans.size() % lenders.size()], tier, each});
  SharedRead slowest;
  for (const std::optional<SharedRead>& read : ReadTogether(pool, loans, window)) {
    if (read && read->time > slowest.time) slowest = *read;
  }
  return slowest;
}

}  // namespace

Parking Park(const serving::Replica& replica, double context, int batch, const Pool& pool,
             const std::optional<Window>& window) {
  const int gpus = replica.split().gpus();
  const serving::Batch decode{.decodes = static_cast<double>(batch), .context = context};
  const serving::StepTime step = replica.Step(decode);
  const model::Model& model = replica.setup().model;
  const Bytes conversation = model::KvBytesPerSequence(model, model.kv, context);
  const Bytes shard = conversation / gpus;
  const Bytes held = replica.Memory(1, context).kv;
  const hardware::System& system = replica.setup().system;
  const Seconds copying = std::max(Bytes(), held - shard) / system.levels[system.LevelSpanning(gpus)].tapered();
  Parking parking{.conversation = conversation,
                  .copies = held / shard,
                  .local_conversations = replica.MostSequences(context),
                  .recompute = serving::ServePrefillOnly(replica, {.input = context, .output = 1}).latency,
                  .step = step.total()};
  std::vector<Supply> supplies = FindSupplies(pool, gpus);
  std::vector<bool> counted(pool.nodes.size());  // On a nearer tier.
  for (int tier = 0; tier < std::ssize(supplies); ++tier) {
    Supply& supply = supplies[tier];
    for (auto& [rank, lenders] : supply) std::erase_if(lenders, [&](int lender) { return counted[lender]; });
    std::erase_if(supply, [](const auto& reached) { return reached.second.empty(); });
    if (std::ssize(supply) < gpus) continue;
    Bytes room;
    for (const auto& [rank, lenders] : supply) {
      for (const int lender : lenders) {
        if (!counted[lender]) room += pool.nodes[lender].spare();
        counted[lender] = true;
      }
    }
    ParkingPlace& place =
        parking.places.emplace_back(ParkingPlace{.tier = tier,
                                                 .room = room,
                                                 .conversations = Conversations(pool, supply, room, shard),
                                                 .resume = SlowestRead(pool, supply, tier, shard, window)});
    place.resume.time += copying;
    if (place.conversations < batch) continue;
    const Seconds live = SlowestRead(pool, supply, tier, replica.KvRead(decode), window).time;
    const Slowdown slowdown = SlowdownOf(parking.step, live, step[serving::StepPart::kAttention]);
    place.remote_step = parking.step * slowdown.overlapped;
    place.blocking_step = parking.step * slowdown.blocking;
  }
  return parking;
}

std::vector<Node> IdleNeighbours(const hardware::System& system, int gpus) {
  std::vector<Node> nodes;
  const auto add = [&](Memory kind, int position, Bytes capacity) {
    nodes.push_back({std::to_string(nodes.size()), kind, position, capacity});
  };
  for (int gpu = 0; gpu < gpus; ++gpu) add(Memory::kGpu, gpu, Bytes());
  int first = gpus;
  for (const hardware::Level& level : system.levels) {
    const int end = level.gpus.value_or(kMostGpus);
    for (int gpu = first; gpu < std::min(end, first + gpus); ++gpu) add(Memory::kGpu, gpu, system.gpu().memory);
    first = std::max(first, end);
  }
  for (int gpu = 0; system.host && gpu < gpus; gpu += system.gpus_per_node) {
    const double share = std::min(1.0, static_cast<double>(gpus - gpu) / system.gpus_per_node);
    add(Memory::kHost, gpu, Whole(system.host->memory * share));
  }
  return nodes;
}

}  // namespace podplan::pool
