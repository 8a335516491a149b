#pragma once

#include <string>
#include <vector>

namespace warren::reference {

// One of the code's own tables, as Markdown for a page of the manual.
struct Table {
  std::string page;
  std::string name;
  std::string text;
};

std::vector<Table> tables();

}  // namespace warren::reference
