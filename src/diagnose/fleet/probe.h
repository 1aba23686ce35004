// A measurement of one part of a host by a tool other than nccl-tests.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/nccl/run.h"

namespace podplan::diagnose {

// How a test failed.
struct Stop : Evidence {              // The text is empty if it printed no error.
  const KnownError* error = nullptr;  // Null if it is not recognised.
  Bytes reached;                      // The largest size that it timed first.
};

// One run of ib_write_bw or its kin.
struct NicTest {
  struct Row {
    Bandwidth rate;
    Line line = 0;
  };
  std::string test;     // "RDMA_Write BW", with the settings that change its rate. Empty if it failed before its title.
  std::string device;   // The same.
  std::string address;  // Of this port and of its peer: a LID or a GID. They tie the logs of two hosts together.
  std::string peer_address;
  double ports = 1;           // What it can carry, in one port's rates: 2 if it adds up both directions.
  std::map<Bytes, Row> rows;  // The best of each size. Not empty, unless it failed.
  std::optional<Stop> stop;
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
  std::optional<std::size_t> launch;  // In Probes::launches, if its cells number processes and not the host's GPUs.
  std::optional<Stop> stop;
};

// A process of nvbandwidth under MPI.
struct CopyProcess {
  std::string host;
  int gpu = 0;
};

// What such tools printed on one host.
struct Probes {
  std::string file;
  std::string host;  // Empty unless the file says.
  std::string gpu;
  std::vector<NicTest> nics;
  std::vector<CopyTest> copies;
  std::vector<std::vector<CopyProcess>> launches;  // None is empty.
};

struct LinkTests {
  std::vector<Run> runs;
  std::vector<Probes> probes;
};

}  // namespace podplan::diagnose
