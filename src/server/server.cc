#include "server/server.h"

#include <fmt/core.h>
#include <httplib.h>

#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "report/web_files.h"
#include "server/client_watch.h"
#include "server/guard.h"
#include "server/routes.h"

namespace podplan::server {
namespace {

// A browser opens up to six connections, some of which it leaves idle.
constexpr int kThreads = 8;

HttpRequest Head(const httplib::Request& request) {
  return {.method = request.method,
          .host = request.get_header_value("Host"),
          .origin = request.get_header_value("Origin"),
          .content_type = request.get_header_value("Content-Type"),
          .content_length = request.get_header_value("Content-Length"),
          .encoded = request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding")};
}

// Through a provider, because the library compresses a plain body, which takes far longer than sending it.
void Send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  const std::size_t size = reply.body.size();
  response.set_content_provider(
      size, reply.content_type,
      [body = std::move(reply.body)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        return offset < body.size() && sink.write(body.data() + offset, std::min(length, body.size() - offset));
      });
}

void Configure(httplib::Server& server, const std::string& host) {
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // The default adds SO_REUSEPORT, which would let two servers share a port.
  server.set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true);
  // One request a connection: the unread body of a refused request must not be taken for the next request.
  server.set_keep_alive_max_count(1);
  server.set_payload_max_length(kMostRequestBytes);
  server.set_default_headers({{"Content-Security-Policy",
                               "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                               "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler([host](const httplib::Request& request, httplib::Response& response) {
    std::optional<Reply> refusal = Refusal(Head(request), host);
    if (!refusal && request.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
    Send(refusal ? std::move(*refusal) : Get(request.path), response);
    return httplib::Server::HandlerResponse::Handled;
  });
  server.Post("/api/[a-z]{1,16}", [](const httplib::Request& request, httplib::Response& response) {
    const ClientWatch client(request.remote_addr, request.remote_port);
    Send(Post(request.path, request.body, [&] { return client.Left(); }), response);
  });
}

// Returns the port.
int Bind(httplib::Server& server, const Address& address) {
  if (Trim(address.host).empty()) throw InputError("--host", "has an empty value", "Give an address such as 127.0.0.1");
  if (address.port == 0) {
    if (const int port = server.bind_to_any_port(address.host); port > 0) return port;
  } else if (server.bind_to_port(address.host, address.port)) {
    return address.port;
  }
  throw InputError("ui", fmt::format("cannot listen on port {} of {}", address.port, Quoted(address.host)),
                   "If the port is in use, choose another with --port (0 picks a free one); --host must be an address "
                   "of this machine");
}

bool IsLoopback(const std::string& host) { return host == "localhost" || host == "::1" || host.starts_with("127."); }

}  // namespace

void Serve(const Address& address) {
  if (!report::FindWebFile("app.js")) {
    throw InputError("ui", "this podplan was built without the web page", report::kHowToGetScripts);
  }
  httplib::Server server;
  Configure(server, address.host);
  const int port = Bind(server, address);
  if (!IsLoopback(address.host)) {
    fmt::print(stderr, "Warning: there is no login, so anyone who can reach this address can use the page.\n");
  }
  const bool ipv6 = address.host.find(':') != std::string::npos;
  fmt::print("Open http://{}:{}/ in a browser. Ctrl-C stops the server.\n",
             ipv6 ? "[" + address.host + "]" : address.host, port);
  std::fflush(stdout);
  if (!server.listen_after_bind()) throw InputError("ui", "the listening socket failed");
}

}  // namespace podplan::server
