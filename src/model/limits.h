// Bounds on a model's shape, far above any real one and low enough that no product of two overflows an int.
#pragma once

namespace podplan::model {

inline constexpr int kMostLayers = 2048;
inline constexpr int kMostKinds = 256;
inline constexpr int kMostBlocks = 16;  // In a layer.
inline constexpr int kMostStreams = 64;
inline constexpr int kMostHeads = 4096;
inline constexpr int kWidestHead = 16384;
inline constexpr int kMostExperts = 65536;
inline constexpr int kMostSharedExperts = 64;
inline constexpr int kLongestConvolution = 64;
inline constexpr int kWidestMatrix = 1 << 24;
inline constexpr double kMostOuterParams = 1e15;  // In per-layer embeddings, or in an encoder.
inline constexpr int kLongestContext = 2'000'000'000;

}  // namespace podplan::model
