#pragma once

#include <string>

namespace podplan::server {

// Tells whether the client of a request is still connected. Debian 12's cpp-httplib gives a handler the client's
// address but not its socket, so this finds the socket by that address.
class ClientWatch {
 public:
  ClientWatch(const std::string& address, int port);

  bool Left() const;

 private:
  int socket_ = -1;
};

}  // namespace podplan::server
