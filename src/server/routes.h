// The routes of docs/ui.md. They keep nothing between requests and never touch the disk.
#pragma once

#include <functional>
#include <string_view>

#include "server/http.h"

namespace podplan::server {

Reply Get(std::string_view path);

// Bad input is a reply with status 400, not an exception. Work stops soon after `client_left`, which may be empty,
// returns true.
Reply Post(std::string_view path, std::string_view body, const std::function<bool()>& client_left = {});

}  // namespace podplan::server
