// A measurement of one part of a host by a tool other than nccl-tests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/nccl/run.h"

namespace podplan::diagnose {

// One run of ib_write_bw or its kin, at its best size.
struct NicTest {
  std::string test;  // "RDMA_Write BW", with the settings that change its rate.
  std::string device;
  std::string address;  // Of this port and of its peer: a LID or a GID. They tie the logs of two hosts together.
  std::string peer_address;
  Bytes size;
  Bandwidth rate;  // Zero if it printed no result.
  Line line = 0;
};

// One matrix of nvbandwidth.
struct CopyTest {
  struct Cell {
    int gpu = 0;
    std::optional<int> peer;  // Another GPU; empty for the CPU, or for all the others.
    Bandwidth rate;
    Line line = 0;
  };
  std::string test;  // "host_to_device_memcpy_ce".
  std::vector<Cell> cells;
};

// What such tools printed on one host.
struct Probes {
  std::string file;
  std::string host;  // Empty unless the file says.
  std::string gpu;
  std::vector<NicTest> nics;
  std::vector<CopyTest> copies;
};

struct LinkTests {
  std::vector<Run> runs;
  std::vector<Probes> probes;
};

}  // namespace podplan::diagnose
