#include <openssl/ssl.h>

#include <atomic>

#include "certificates.h"
#include "runtime/client_listener.h"
#include "runtime/tls_service.h"
#include "support.h"

namespace warren::runtime {
namespace {

// OpenSSL's own client. What it writes is gathered, and goes out when it next reads or flushes.
class SecureClient {
 public:
  explicit SecureClient(TestClient& tcp, int version_max = TLS1_3_VERSION) {
    BIO* socket = BIO_new_socket(tcp.socket(), BIO_NOCLOSE);
    BIO* gatherer = BIO_new(BIO_f_buffer());
    BIO_up_ref(socket);
    SSL_set_bio(ssl_.get(), socket, BIO_push(gatherer, socket));
    SSL_set_max_proto_version(ssl_.get(), version_max);
  }

  bool shake_hands() { return SSL_connect(ssl_.get()) == 1; }
  void write(std::string_view bytes) {
    std::size_t written = 0;
    EXPECT_EQ(SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &written), 1);
  }
  void say_goodbye() { SSL_shutdown(ssl_.get()); }
  // Returns less only if the connection ends.
  std::string read(std::size_t size) {
    BIO_flush(SSL_get_wbio(ssl_.get()));
    std::string bytes(size, '\0');
    std::size_t done = 0;
    std::size_t got = 0;
    while (done < size && SSL_read_ex(ssl_.get(), &bytes[done], size - done, &got) == 1)
      done += got;
    return bytes.substr(0, done);
  }
  bool hears_goodbye() {
    return read(1).empty() && (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
  }

 private:
  std::shared_ptr<SSL_CTX> context_{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::shared_ptr<SSL> ssl_{SSL_new(context_.get()), SSL_free};
};

// A TLS listener whose handlers echo. While `holding_`, they pause instead.
class TlsStreams : public testing::Test {
 protected:
  struct Echo final : io::StreamHandler {
    Echo(io::Stream& own, std::atomic<bool>& holds) : stream(own), holding(holds) {}
    std::size_t on_input(std::string_view bytes) override {
      if (holding.exchange(false)) {
        stream.pause_input();
        return 0;
      }
      stream.commit(bytes.copy(stream.prepare(bytes.size()).data(), bytes.size()));
      return bytes.size();
    }
    void on_output_sent() override {}

    io::Stream& stream;
    std::atomic<bool>& holding;
  };

  TlsStreams() {
    node_.start();
    TestCertificate({NamePart{"CN", "server"}}).write(options_.certificate_file);
  }

  std::uint16_t listen(ReadPreface read_preface = {}) {
    listener_ = ClientListener::create(
        node_.loops(), {},
        [this](ShardIndex /*shard*/, io::Stream& stream) {
          streams_.add(&stream);
          ends_.add(stream.endpoints());
          return std::make_unique<Echo>(stream, holding_);
        },
        {{{loopback}}, must(TlsService::start(options_, std::move(read_preface)))});
    EXPECT_TRUE(listener_->open());
    return listener_->ports().at(0);
  }

  LogCapture log_;
  ScratchFolder folder_;
  TlsOptions options_{.certificate_file = folder_.path + "/server", .handshake_timeout = patience};
  std::atomic<bool> holding_ = false;
  Record<io::Stream*> streams_;
  Record<io::Endpoints> ends_;
  TestNode node_{1};
  std::unique_ptr<ClientListener> listener_;
};

TEST_F(TlsStreams, CarryMoreThanTheSocketHoldsInBothVersions) {
  const std::uint16_t port = listen();
  const std::string bulk = patterned_bytes(12 << 20, 1);
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    TestClient tcp(port);
    SecureClient client(tcp, version);
    ASSERT_TRUE(client.shake_hands());
    client.write(bulk);
    EXPECT_TRUE(client.read(bulk.size()) == bulk);
    run_on(node_.loop(), [this] { streams_.items().back()->close(); });
    EXPECT_TRUE(client.hears_goodbye());
  }
  EXPECT_EQ(ends_.items().at(0).tls->protocol, "tlsv1.2");
  EXPECT_EQ(ends_.items().at(1).tls->protocol, "tlsv1.3");
  EXPECT_EQ(ends_.items().at(1).tls->login_name, "");
}

TEST_F(TlsStreams, InputThatCameWithTheGoodbyeOutlastsAPause) {
  holding_ = true;
  TestClient tcp(listen());
  SecureClient client(tcp);
  ASSERT_TRUE(client.shake_hands());
  client.write("last words");
  client.say_goodbye();
  ASSERT_TRUE(eventually([this] { return !holding_; }));
  let_turns_pass(node_.loop());
  run_on(node_.loop(), [this] { streams_.items().at(0)->resume_input(); });
  EXPECT_EQ(client.read(10), "last words");
  EXPECT_TRUE(client.hears_goodbye());
}

TEST_F(TlsStreams, APrefaceMayComeInPieces) {
  Record<std::string> offered;
  TestClient tcp(listen([&](std::string_view input, io::Endpoints& ends) -> Result<std::size_t> {
    ends.peer_host = input.substr(0, input.find('\n'));
    offered.add(ends.peer_host);
    return input.find('\n') + 1;
  }));
  tcp.write("far ");
  ASSERT_TRUE(offered.reaches(1));
  tcp.write("away\n");
  SecureClient client(tcp);
  ASSERT_TRUE(client.shake_hands());
  ASSERT_TRUE(ends_.reaches(1));
  EXPECT_EQ(ends_.items().at(0).peer_host, "far away");
}

TEST_F(TlsStreams, AHealthCheckLeavesNoTraceAndSilenceIsCutShort) {
  options_.handshake_timeout = 20ms;
  const std::uint16_t port = listen();
  TestClient(port).close();
  EXPECT_TRUE(TestClient(port).ends_in_order());
  EXPECT_EQ(log_.lines.size(), 0);
  EXPECT_EQ(streams_.size(), 0);
}

TEST_F(TlsStreams, FailedHandshakesShareOneLogLine) {
  const std::uint16_t port = listen();
  for (int attempt = 0; attempt < 3; ++attempt) {
    TestClient plain(port);
    plain.write("AMQP, but in the clear");
    EXPECT_LT(plain.read(100).size(), 100);
  }
  EXPECT_EQ(log_.lines.size(), 1);
  EXPECT_EQ(streams_.size(), 0);
}

TEST_F(TlsStreams, AVersionThatIsLeftNoCipherIsRefused) {
  options_.ciphers = {"TLS_CHACHA20_POLY1305_SHA256"};
  const std::uint16_t port = listen();
  TestClient older(port);
  EXPECT_FALSE(SecureClient(older, TLS1_2_VERSION).shake_hands());
  TestClient newer(port);
  EXPECT_TRUE(SecureClient(newer).shake_hands());
  ASSERT_TRUE(ends_.reaches(1));
  EXPECT_EQ(ends_.items().at(0).tls->cipher, "TLS_CHACHA20_POLY1305_SHA256");
}

}  // namespace
}  // namespace warren::runtime
