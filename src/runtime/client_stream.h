#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "io/stream.h"
#include "runtime/client_tls.h"
#include "runtime/event_loop.h"
#include "runtime/output_queue.h"

namespace warren::runtime {

// A client's TCP connection, plain or under TLS.
class ClientStream final : public io::Stream, public LoopSocket {
 public:
  using MakeHandler = std::function<std::unique_ptr<io::StreamHandler>(io::Stream&)>;

  // Lowers `open_count` when it is destroyed.
  ClientStream(EventLoop& loop, std::atomic<std::size_t>& open_count)
      : LoopSocket(loop), open_count_(open_count) {}
  ~ClientStream() override;
  // With `tls`, the handler is made only once the handshake has succeeded.
  void start(Descriptor socket, std::shared_ptr<TlsService> tls, MakeHandler make_handler);

  const io::Endpoints& endpoints() const override { return endpoints_; }
  std::span<char> prepare(std::size_t size) override { return output_.prepare(size); }
  void commit(std::size_t size) override;
  std::size_t unsent_bytes() const override { return output_.size(); }
  void pause_input() override;
  void resume_input() override;
  void close() override;

 private:
  void on_ready(Readiness readiness) override;
  void on_timer() override;
  void flush() override;
  void before_close() override;

  void start_handler();
  void read_input();
  Transfer receive_encrypted(std::span<char> into);
  void close_if_tls_ended();
  void offer(Buffer& input);
  void offer_again();
  void write_output();
  void on_reset();
  void continue_closing();

  std::atomic<std::size_t>& open_count_;
  io::Endpoints endpoints_;
  std::unique_ptr<ClientTls> tls_;
  MakeHandler make_handler_;  // Until it is used.
  Buffer unconsumed_;
  OutputQueue output_;
  bool paused_ = false;
  bool resumed_ = false;      // The unconsumed input is to be offered before more is read.
  bool socket_full_ = false;  // No write is tried until the socket turns writable.
  bool reset_ = false;        // Output goes nowhere, but what had arrived can still be read.
  bool input_ended_ = false;
  bool closing_ = false;
  std::unique_ptr<io::StreamHandler> handler_;
};

}  // namespace warren::runtime
