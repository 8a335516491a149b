#include "support.h"

#include <fcntl.h>
#include <poll.h>

#include <filesystem>
#include <future>
#include <thread>

#include "base/log.h"
#include "base/random.h"
#include "runtime/data_folder.h"
#include "runtime/sockets.h"

namespace warren::runtime {

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(500us);
  }
  return true;
}

void run_on(Loop& loop, const std::function<void()>& function) {
  auto done = std::make_shared<std::promise<void>>();
  loop.post([&function, done] {
    function();
    done->set_value();
  });
  done->get_future().wait();
}

void let_turns_pass(Loop& loop) {
  for (int i = 0; i < 3; ++i) run_on(loop, [] {});
}

std::string patterned_bytes(std::size_t size, std::uint64_t seed) {
  constexpr std::size_t period = 4099;  // A prime, so that no misplaced block looks right.
  Random random(seed);
  std::string bytes;
  while (bytes.size() < period) bytes += static_cast<char>(random.next());
  while (bytes.size() < size) bytes += bytes;
  bytes.resize(size);
  return bytes;
}

LogCapture::LogCapture() {
  log::redirect(
      [this](log::Level /*level*/, std::string_view line) { lines.add(std::string(line)); });
}

LogCapture::~LogCapture() {
  log::redirect({});
}

ScratchFolder::ScratchFolder() : path(testing::TempDir() + "warren-runtime-XXXXXX") {
  WARREN_CHECK(::mkdtemp(path.data()) != nullptr);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

TestNode::TestNode(std::uint64_t id, std::uint16_t shard_count, const std::string& cookie)
    : id_(NodeId{id}),
      shard_count_(shard_count),
      seen_(shard_count + 1),
      files_(must(open_data_folder(folder_.path))),
      port_(must(PeerPort::open({.address = {loopback}, .cookie = cookie}))) {}

void TestNode::start_without_actors() {
  loops_ = must(Loops::start({.self = id_, .shard_count = shard_count_}, *files_, *port_));
}

void TestNode::start() {
  start_without_actors();
  for (std::uint16_t i = 0; i <= shard_count_; ++i) {
    const ShardIndex shard = i < shard_count_ ? ShardIndex{i} : control_shard;
    run_on(loop(shard), [&] { loop(shard).host(std::make_unique<RecordingActor>(seen(shard))); });
  }
}

void TestNode::set_peers(const std::vector<io::Peer>& peers, ShardIndex shard) {
  run_on(loop(shard), [&] { loop(shard).environment().network.set_peers(peers); });
}

void TestNode::send(io::Address to, const std::string& fields,
                    const std::vector<Bytes>& attachments, ShardIndex from) {
  run_on(loop(from), [&] {
    loop(from).environment().network.send({{id_, from}, to, fields, attachments});
  });
}

TestClient::TestClient(std::uint16_t port, const std::string& host) {
  auto socket = begin_connect(must(resolve(host, port)).front());
  if (!socket) return;
  pollfd watched{.fd = socket->get(), .events = POLLOUT};
  if (::poll(&watched, 1, patience / 1ms) != 1 || pending_error(socket->get()) != 0) return;
  socket_ = std::move(*socket);
  ::fcntl(socket_.get(), F_SETFL, 0);
  const timeval limit{.tv_sec = patience / 1s};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

void TestClient::write(std::string_view bytes) {
  EXPECT_EQ(::send(socket(), bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
}

std::string TestClient::read(std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(0, ::recv(socket(), bytes.data(), size, MSG_WAITALL)));
  return bytes;
}

bool TestClient::ends_in_order() {
  char byte = 0;
  return ::recv(socket(), &byte, 1, 0) == 0;
}

void TestClient::reset() {
  reset_on_close(socket());
  close();
}

}  // namespace warren::runtime
