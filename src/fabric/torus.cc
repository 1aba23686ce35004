#include "fabric/torus.h"

#include <algorithm>

namespace podplan::fabric {

std::vector<int> TorusDimensions(const Graph& graph) {
  if (!graph.switches.empty()) return {};
  std::vector<std::pair<int, int>> pairs;
  pairs.reserve(graph.links.size());
  for (const Link& link : graph.links) pairs.emplace_back(std::minmax(link.a, link.b));
  std::ranges::sort(pairs);
  const auto linked = [&](int a, int b) {
    return std::ranges::binary_search(pairs, std::pair(std::min(a, b), std::max(a, b)));
  };
  std::vector<int> dims;
  for (int stride = 1; stride < graph.gpus(); stride *= dims.back()) {
    int length = 2;  // A ring from GPU 0 ends where the next GPU along is no neighbour of its last.
    while (length * stride < graph.gpus() && linked((length - 1) * stride, length * stride)) ++length;
    if (graph.gpus() % (length * stride) != 0) return {};
    for (int gpu = 0; gpu < graph.gpus(); ++gpu) {
      const int place = gpu / stride % length;
      if (!linked(gpu, gpu + ((place + 1) % length - place) * stride)) return {};
    }
    dims.push_back(length);
  }
  return dims;
}

}  // namespace podplan::fabric
