// Which arcs carry a transfer from one GPU to another.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/names.h"
#include "simulate/network.h"
#include "simulate/route_table.h"

namespace podplan::simulate {

enum class Routing {
  kSpray,  // Over all shortest paths at once.
  kEcmp,   // Each switch hashes the flow onto one next hop. A GPU with several links sends one flow down each.
};
inline constexpr EnumNames<Routing, 2> kRoutings{"routing", {"spray", "ecmp"}};

// It crosses the fabric from GPU `entry` to GPU `exit`, and the scale-up link before and after where those differ from
// its ends. Within one domain, `entry` and `exit` are both `to`.
struct Flow {
  int from = 0;
  int to = 0;
  int entry = 0;
  int exit = 0;
  double amount = 1;
};

class Router {
 public:
  Router(const Network& network, Routing routing, std::uint64_t seed);

  // Sets each flow's entry and exit, and sorts the flows so that Carry() can merge them. As in NCCL's PXN, a flow
  // enters through the neighbour on its destination's rail if that is nearer. If neither can reach the destination,
  // it exits through one of the destination's neighbours. Returns a flow that has no route at all, if there is one.
  std::optional<Flow> Plan(std::vector<Flow>& flows);

  // The cables on the longest path of the flows last planned; 0 if none uses one.
  int longest_path() const { return longest_path_; }

  // The first GPU that is cabled just as `gpu` is.
  int TwinOf(int gpu) const { return twins_[gpu]; }

  // Adds planned flows to `loads`.
  void Carry(std::span<const Flow> flows, ArcLoads& loads);

  // Adds only what a planned flow carries over scale-up links.
  void StepAside(const Flow& flow, ArcLoads& loads) const;

 private:
  RouteTable& TableFor(int gpu);
  void SortByExit(std::vector<Flow>& flows) const;
  bool ChooseEntry(Flow& flow);
  void Walk(int vertex, const Flow& flow, double amount, std::uint64_t hash, ArcLoads& loads);
  void Hash(const Flow& flow, ArcLoads& loads);
  void Pour(int vertex, int distance, double amount);
  void Spray(std::span<const Flow> flows, ArcLoads& loads);

  const Network& network_;
  Routing routing_;
  std::uint64_t seed_;
  std::vector<int> twins_;  // For each GPU, the first that is cabled just as it is. They share a table.
  std::vector<int> order_;  // For each GPU, its place when twins stand together.
  std::vector<std::unique_ptr<RouteTable>> tables_;
  std::size_t tables_left_;
  std::optional<RouteTable> spare_table_;  // For one GPU at a time, once memory for more is spent.
  int spare_gpu_ = -1;
  int longest_path_ = 0;
  std::vector<double> waiting_;               // For each vertex, the amount still to be sprayed onward.
  std::vector<std::vector<int>> waiting_at_;  // Those vertices, by distance.
};

}  // namespace podplan::simulate
