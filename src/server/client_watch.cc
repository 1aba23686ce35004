#include "server/client_watch.h"

#include <netdb.h>
#include <sys/select.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace podplan::server {
namespace {

bool HasPeer(int socket, const std::string& address, int port) {
  sockaddr_storage storage{};
  auto* peer = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> service{};
  return getpeername(socket, peer, &size) == 0 &&
         getnameinfo(peer, size, host.data(), host.size(), service.data(), service.size(),
                     NI_NUMERICHOST | NI_NUMERICSERV) == 0 &&
         host.data() == address && service.data() == std::to_string(port);
}

}  // namespace

ClientWatch::ClientWatch(const std::string& address, int port) {
  for (int socket = 0; socket < FD_SETSIZE && socket_ < 0; ++socket) {
    if (HasPeer(socket, address, port)) socket_ = socket;
  }
}

bool ClientWatch::Left() const {
  if (socket_ < 0) return false;
  char next = 0;
  const ssize_t waiting = recv(socket_, &next, 1, MSG_PEEK | MSG_DONTWAIT);
  return waiting == 0 || (waiting < 0 && errno != EAGAIN && errno != EINTR);
}

}  // namespace podplan::server
