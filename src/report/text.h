#pragma once

#include <string>

#include "report/document.h"

namespace podplan::report {

// For a terminal: prose wrapped at 110 columns, tables aligned, no colour.
std::string RenderText(const Document& document, bool with_details);

}  // namespace podplan::report
