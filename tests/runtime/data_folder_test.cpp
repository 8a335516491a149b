#include "runtime/data_folder.h"

#include <sys/stat.h>

#include <array>

#include "support.h"

namespace warren::runtime {
namespace {

class Files : public testing::Test {
 protected:
  unsigned mode_of(const std::string& path) const {
    struct stat status {};
    EXPECT_EQ(::stat((root_ + path).c_str(), &status), 0);
    return status.st_mode & 0777U;
  }

  ScratchFolder scratch_;
  const std::string root_ = scratch_.path + "/new/node";
  std::unique_ptr<io::FileSystem> files_ = must(open_data_folder(root_));
};

TEST_F(Files, WriteMorePartsThanOneSystemCallTakes) {
  const std::string contents = patterned_bytes(9000, 5);
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; at < contents.size(); at += 3) {
    parts.push_back(std::string_view(contents).substr(at, 3));
    parts.emplace_back();
  }
  const auto file = must(files_->open("log", io::FileMode::create));
  ASSERT_TRUE(file->write(2, parts));
  ASSERT_TRUE(file->sync());
  EXPECT_TRUE(must(io::read_file(*files_, "log")) == std::string(2, '\0') + contents);
}

TEST_F(Files, KeepTheirContentsWhenOpenedAgainAndReadShortAtTheEnd) {
  ASSERT_TRUE(io::replace_file(*files_, ".", "state", "0123456789"));
  const auto file = must(files_->open("state", io::FileMode::create));
  ASSERT_TRUE(file->truncate(6));
  std::string read(8, '-');
  EXPECT_EQ(must(file->read(4, read)), 2);
  EXPECT_EQ(read, "45------");
}

TEST_F(Files, TakeAlignedBlocksInDirectMode) {
  alignas(io::direct_alignment_bytes) std::array<char, 2 * io::direct_alignment_bytes> blocks{};
  blocks.fill('d');
  const auto file = must(files_->open("segment", io::FileMode::direct));
  ASSERT_TRUE(file->write(0, std::string_view(blocks.data(), blocks.size())));
  ASSERT_TRUE(file->truncate(blocks.size() - 100));
  blocks.fill(0);
  EXPECT_EQ(must(file->read(0, blocks)), blocks.size() - 100);
  EXPECT_EQ(blocks[blocks.size() - 101], 'd');
}

TEST_F(Files, AreListedInOrderAndRemovedWithTheirFolder) {
  ASSERT_TRUE(files_->make_folder("queues/deep"));
  ASSERT_TRUE(files_->make_folder("queues"));
  for (const char* name : {"z", "a"}) ASSERT_TRUE(io::replace_file(*files_, "queues", name, ""));
  EXPECT_EQ(must(files_->list("queues")), (std::vector<std::string>{"a", "deep", "z"}));

  EXPECT_TRUE(files_->remove("queues"));
  EXPECT_TRUE(files_->remove("queues"));
  EXPECT_TRUE(must(files_->list("")).empty());
}

TEST_F(Files, ArePrivate) {
  ASSERT_TRUE(files_->make_folder("inner"));
  ASSERT_TRUE(files_->open("inner/file", io::FileMode::create));
  EXPECT_EQ(mode_of(""), 0700);
  EXPECT_EQ(mode_of("/inner"), 0700);
  EXPECT_EQ(mode_of("/inner/file"), 0600);
}

TEST_F(Files, NameThePathAndTheCauseInErrors) {
  EXPECT_EQ(files_->open("missing", io::FileMode::existing).error().message,
            "cannot open " + root_ + "/missing: No such file or directory");
  EXPECT_EQ(files_->list("missing").error().message,
            "cannot list " + root_ + "/missing: No such file or directory");
  ASSERT_TRUE(files_->open("file", io::FileMode::create));
  EXPECT_EQ(files_->make_folder("file").error().message,
            "cannot create the folder " + root_ + "/file: File exists");
}

TEST_F(Files, HaveOneOwnerAtATime) {
  EXPECT_EQ(open_data_folder(root_).error().message,
            "the data folder " + root_ + " is in use by another process");
  files_.reset();
  EXPECT_TRUE(open_data_folder(root_));
}

}  // namespace
}  // namespace warren::runtime
