#include "podplan/podplan.h"

#include "base/error.h"
#include "commands/run.h"
#include "io/json.h"
#include "report/text.h"

namespace podplan {

Result Run(const Request& request) {
  try {
    io::DiskFiles files;
    const commands::Result result = commands::Run({request.command, request.options}, {files});
    return {result.status, io::WriteJson(result.json), report::RenderText(result.report, /*with_details=*/true)};
  } catch (const InputError& error) {
    return {.status = 2, .error = error.what()};
  }
}

}  // namespace podplan
