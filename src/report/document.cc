#include "report/document.h"

namespace podplan::report {

void Document::Add(Block block) { blocks.push_back(std::move(block)); }
void Document::AddDetail(Block block) { details.push_back(std::move(block)); }

}  // namespace podplan::report
