#include "io/transaction.h"

#include <istream>

#include "base/error.h"

namespace podplan::io {

std::unique_ptr<std::istream> Transaction::Open(const std::string& path) const {
  return drafts_.IsFile(path) ? drafts_.Open(path) : files_.Open(path);
}

void Transaction::Write(const std::string& path, std::string_view text) {
  if (path == "-" ? standard_output_.has_value() : drafts_.IsFile(path)) {
    throw InputError(path, "is named for two outputs", "Give each a name of its own");
  }
  if (path == "-") {
    standard_output_ = text;
  } else {
    drafts_.Write(path, text);
  }
}

}  // namespace podplan::io
