// Which switches of a cluster are its leaves, its spines and so on, from the cabling alone.
#pragma once

#include <vector>

#include "fabric/survey/cluster.h"

namespace podplan::fabric {

// For each switch, its tier from 0. Switches with hosts are leaves, unless they have few and join leaves with many, as
// a spine with a management server does. Each tier above is one cable further from the leaves, except that a switch
// which joins nothing new is a spare of a lower tier.
std::vector<int> Tiers(const Cluster& cluster);

// For each switch, the part that cables between switches join it into. Parts are numbered by their first switch.
std::vector<int> ConnectedParts(const Cluster& cluster);

}  // namespace podplan::fabric
