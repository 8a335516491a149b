#include <gtest/gtest.h>

#include "config/environment.h"
#include "config/files.h"
#include "reference/tables.h"

namespace warren::reference {
namespace {

// With WARREN_WRITE_REFERENCE, which scripts/write-reference sets, it brings them up to date.
TEST(Manual, HasTheTablesThatTheCodeHas) {
  const bool writes = config::Environment::of_process().find("WARREN_WRITE_REFERENCE").has_value();
  for (const Table& table : tables()) {
    SCOPED_TRACE("the " + table.name + " in " + table.page);
    const std::string path = WARREN_DOCS "/" + table.page;
    auto page = config::read_small_file(path);
    ASSERT_TRUE(page) << page.error().message;
    const std::string opening = "<!-- reference: " + table.name + " -->\n";
    const std::size_t end = page->find("<!-- end -->", page->find(opening));
    ASSERT_NE(end, std::string::npos) << "the page lacks the table's markers";
    const std::size_t start = page->find(opening) + opening.size();
    const std::string wanted = "\n" + table.text + "\n";
    if (page->substr(start, end - start) == wanted) continue;
    ASSERT_TRUE(writes) << "the table is out of date; run scripts/write-reference";
    ASSERT_TRUE(config::replace_file(path, page->replace(start, end - start, wanted), 0644));
  }
}

}  // namespace
}  // namespace warren::reference
