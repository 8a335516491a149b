#include "base/printable.h"

#include <gtest/gtest.h>

namespace warren {
namespace {

TEST(Printable, LeavesTheWorldsScriptsAlone) {
  for (const char* text : {"", "orders.eu", "Größe 注文 طلب 🐇"}) {
    EXPECT_EQ(printable(text), text);
    EXPECT_EQ(printable_json(text), text);
  }
}

TEST(Printable, EscapesWhatATerminalWouldActOn) {
  EXPECT_EQ(printable("a\r\n\tb\x1b[2J\x7f"), R"(a\x0d\n\tb\x1b[2J\x7f)");
  EXPECT_EQ(printable("\xc2\x9b|\xe2\x80\xa8"), R"(\xc2\x9b|\xe2\x80\xa8)");
  EXPECT_EQ(printable("a\r\n", "\n"), "a\\x0d\n");
}

TEST(Printable, EscapesStrayBytesWithoutSwallowingTheNext) {
  EXPECT_EQ(printable("\x9bz\xe2\x1b\xc0\x8a\xf0"), R"(\x9bz\xe2\x1b\xc0\x8a\xf0)");
}

TEST(Printable, JsonKeepsItsMeaning) {
  EXPECT_EQ(printable_json("[\n\"\xc2\x9b\x7f\xff\"]"), "[\n\"\\u009b\\u007f\xff\"]");
}

}  // namespace
}  // namespace warren
