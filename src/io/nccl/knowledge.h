// The files of data/nccl: what errors and symptoms point to, and what a GPU's name says.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnose/nccl/run.h"
#include "diagnose/nccl/troubleshooting.h"
#include "hardware/system.h"

namespace podplan::io {

const diagnose::Troubleshooting& NcclTroubleshooting();

// The first of its errors that has a sign in the line; null if none has.
const diagnose::KnownError* KnownErrorIn(std::string_view line);

// `reported` is a GPU as its driver names it, here and below.
diagnose::GpuFamily FamilyOfGpu(const std::string& reported);

std::vector<std::string> PresetsWithGpu(const std::string& reported);

// Whether collectives on that GPU may run as they do in `system`. True also where either is unknown.
bool MayHaveGpu(const hardware::System& system, const std::string& reported);

}  // namespace podplan::io
