// Unpacks a host's calls, makes them, and sends back their results and failures.

#include "tilevm/emulator/spread/server/session.hpp"

namespace tilevm::spread {
namespace {

template <auto call>
void make_call(Session& session, Unpacker& in, Packer& result) {
  using Called = Signature<decltype(call)>;
  typename Called::Arguments arguments;
  std::apply(
      [&](auto&... each) {
        in.get(each...);
        if constexpr (std::is_void_v<typename Called::Result>)
          call(session, each...);
        else
          result.put(call(session, each...));
      },
      arguments);
}

template <auto... calls>
constexpr auto handlers_of(CallList<calls...>) {
  return std::array{&make_call<calls>...};
}

CallFailure fatal_failure(const Diagnostic& error) { return {CallFailure::Kind::fatal, {error}}; }

// Describes the exception that is being handled.
CallFailure failure_of_call(const CallHeader& header) {
  using enum CallFailure::Kind;
  try {
    throw;
  } catch (const Error& error) {
    return {header.is_posted ? fatal : refused, error.diagnostics(), error.what()};
  } catch (const Abandoned& error) {
    return {header.is_posted ? fatal : abandoned, {Diagnostic::error({}, "{}", error.what())}};
  } catch (const std::bad_alloc&) {
    return fatal_failure(Diagnostic::error({}, "a process of `tilevm mpi` has run out of memory")
                             .help("start more processes, or give each more memory"));
  } catch (const std::exception& error) {
    return fatal_failure(Diagnostic::error({}, "{}", error.what()));
  }
}

std::string cause_of(const CallFailure& failure) {
  return failure.diagnostics.empty() ? failure.rendered : failure.diagnostics.front().message;
}

// Returns whether the session can go on.
bool serve_batch(Session& session, ByteView batch) {
  static constexpr auto handlers = handlers_of(Calls());
  Unpacker in(batch);
  CallHeader header;
  try {
    Packer reply;
    reply.put(Reply::done);
    while (!in.at_end()) {
      in.get(header);
      handlers.at(header.number)(session, in, reply);
    }
    session.channel.send(reply.take());
    return true;
  } catch (const std::exception&) {
    const CallFailure failure = failure_of_call(header);
    session.channel.send(pack(Reply::failed, failure));
    if (failure.kind != CallFailure::Kind::fatal) return true;
    // The host may be waiting for another process, which is waiting for this one.
    if (session.peers) session.peers->leave_group(cause_of(failure));
    return false;
  }
}

}  // namespace

void served::end_session(Session& session) {
  session.launch.reset();
  session.machine.reset();
  session.dpus.clear();
  session.device.reset();
  session.peers.reset();
}

void serve(Channel& channel, const PluginLoader& load_plugin) {
  Session session{channel, load_plugin};
  while (const std::optional<Bytes> batch = channel.receive())
    if (!serve_batch(session, *batch)) return;
  if (session.peers) session.peers->leave_group("the host has given its cores up");
}

}  // namespace tilevm::spread
