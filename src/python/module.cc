// podplan._core: what the Python package in python/podplan calls.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <unistd.h>

#include <iostream>

#include "base/error.h"
#include "cli/cli.h"
#include "commands/run.h"
#include "io/json.h"

namespace podplan::python {
namespace {

std::string Ask(const std::string& command, const commands::TypedOptions& options,
                const std::optional<std::string>& html) {
  io::DiskFiles files;
  const commands::Result result = commands::Run({command, options, html}, {files});
  return io::WriteJson(result.json, /*indented=*/false);
}

int Main(const std::vector<std::string>& words) {
  io::DiskFiles files;
  return cli::Main(words, {files, std::cout, std::cerr, isatty(STDERR_FILENO) != 0});
}

}  // namespace
}  // namespace podplan::python

PYBIND11_MODULE(_core, module) {
  using WithoutGil = pybind11::call_guard<pybind11::gil_scoped_release>;
  module.attr("version") = PODPLAN_VERSION;
  pybind11::register_exception<podplan::InputError>(module, "InputError", PyExc_ValueError);
  module.def("ask", podplan::python::Ask, WithoutGil());
  module.def("main", podplan::python::Main, WithoutGil());
  module.def("describe", [] { return podplan::io::WriteJson(podplan::commands::DescribeCommands()); });
}
