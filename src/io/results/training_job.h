// The job that a training log's settings describe.
#pragma once

#include "io/results/printed.h"
#include "io/results/recorded_run.h"

namespace podplan::io {

RecordedJob JobOfFramework(const Settings& settings, bool torchtitan);

}  // namespace podplan::io
